//! The layout of the probe's sealed records, which `docs/probe-format.md` specifies. All of it is Postcard,
//! so a field or a variant can never be moved or removed.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::guest::{Fact, Observer};
use super::model::{Object, Task};
use crate::paths::NameType;
use crate::reduced::{Reason, TemplateId};

pub const VERSION: u8 = 1;

/// The evidence's record kinds.
pub mod kind {
    pub const REFERENT: u16 = 11;
    pub const CALL: u16 = 12;
    pub const SNAPSHOT: u16 = 13;
    pub const TEMPLATE: u16 = 14;
    pub const MATCH: u16 = 15;
    pub const GUEST: u16 = 22;
}

/// With [`LONGEST_REFERENT`], this bounds the text that one small record can stand for.
pub const MOST_REFERENCES: usize = 2048;
pub const LONGEST_REFERENT: usize = 16 << 10;

/// The number of a task or an object, within its block.
pub type Reference = u32;

#[derive(Serialize, Deserialize)]
pub enum Referent<'a> {
    Base(Base),
    Task(Reference, Cow<'a, Task>),
    Object(Reference, Cow<'a, Object>),
    GuestTask(Reference, Cow<'a, Task>, Cow<'a, Observer>),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Base {
    pub version: u8,
    pub serial: u32,
    pub time: i64,
}

/// Begins every entry. All that differs between like calls is here, so the rest compresses to one repeat.
#[derive(Serialize, Deserialize)]
pub struct Place {
    /// Both count from the block's base.
    pub serial: u32,
    pub began: i64,
    pub duration: i64,
}

#[derive(Serialize, Deserialize)]
pub struct Call<'a> {
    pub task: Reference,
    pub arch: u32,
    pub number: u32,
    /// Its number, and how long before the call it began.
    pub after_wait: Option<(u32, i64)>,
    pub descriptors: Cow<'a, [(i32, Reference)]>,
    pub args: [i64; 4],
    pub result: Option<i64>,
    pub details: Vec<Detail<'a>>,
}

#[derive(Serialize, Deserialize)]
pub enum Detail<'a> {
    Path { name: Cow<'a, [u8]>, role: NameType, object: Option<Reference> },
    WorkingDirectory(Cow<'a, [u8]>),
    Arguments { count: u32, list: Cow<'a, [Vec<u8>]> },
    Address(Cow<'a, [u8]>),
    Pair(i32, i32),
    Mapping { descriptor: i32, flags: u64 },
    OpenHow { flags: u64, mode: u64, resolve: u64 },
    SocketCall([u64; 4]),
    Child { pid: u32, tid: u32, flags: u64 },
    Target { pid: u32 },
    Incomplete(Cow<'a, str>),
    Deviation { template: TemplateId, step: u32, reason: Reason },
}

#[derive(Serialize, Deserialize)]
pub struct Snapshot<'a> {
    pub task: Reference,
    pub started: i64,
    pub arguments: Cow<'a, [Vec<u8>]>,
    pub working_directory: Cow<'a, [u8]>,
    pub program: Option<Reference>,
    pub descriptors: Vec<(i32, Reference, u32)>,
    pub mappings: Vec<(Reference, bool)>,
}

#[derive(Serialize, Deserialize)]
pub struct Note<'a> {
    pub task: Option<Reference>,
    pub observer: Cow<'a, Observer>,
    pub fact: Cow<'a, Fact>,
}

#[derive(Serialize, Deserialize)]
pub struct Match<'a> {
    pub task: Reference,
    pub arch: u32,
    pub template: TemplateId,
    pub calls: u32,
    pub descriptors: Cow<'a, [(i32, Reference)]>,
    pub count: u32,
}
