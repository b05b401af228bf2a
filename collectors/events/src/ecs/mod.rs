//! Events as Elastic Common Schema fields, under the names that Auditbeat uses.
//!
//! An event's fields come in three parts. [`Actor`] and [`Activity`] each give theirs as a pure function of
//! what they hash, so an index can store each distinct one once. The third part changes with every call (its
//! stamp, pids, arguments and result) and is read from the [`Event`](crate::Event). [`document`] joins all three.

mod activity;
mod actor;
mod data;
mod document;
mod entries;
mod files;
mod identity;
mod meaning;
mod monitor;
mod network;
mod outcome;
mod probe;
mod sink;
mod summary;
mod template;
#[cfg(test)]
mod tests;

use std::fmt;

pub use activity::Activity;
pub use actor::Actor;
pub use document::{document, message};

/// One value of a field. A field with several values is given once for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value<'a> {
    Text(&'a str),
    Number(i64),
    Bool(bool),
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => out.write_str(text),
            Self::Number(number) => number.fmt(out),
            Self::Bool(truth) => truth.fmt(out),
        }
    }
}

/// What earlier events tell about this one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Derived<'a> {
    /// The absolute form of a name that is relative to a directory descriptor.
    pub file_path: Option<&'a str>,
    /// The same for the new name of a rename or a link.
    pub new_path: Option<&'a str>,
    /// What the call's descriptor stood for. It is an inference, so it never becomes `file.path`.
    pub descriptor: Option<&'a str>,
    /// Only for an exec.
    pub parent: Option<Parent<'a>>,
}

/// The program that the caller's parent was last seen to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Parent<'a> {
    pub executable: Option<&'a str>,
    pub name: Option<&'a str>,
    pub command_line: Option<&'a str>,
}
