//! Typed views of the records that only the probe's events have.

use super::model::{Device, Object, Socket, Wait};
use super::{OBJECT, THREAD};
use crate::event::Event;
use crate::line::Record;
use crate::paths::device_number;
use crate::text::{unhex, unsigned};

/// Times are nanoseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thread {
    pub tid: u32,
    pub entered: i64,
    pub exited: i64,
    pub after_wait: Option<Wait>,
}

impl Thread {
    /// `None` unless the event is the probe's.
    #[inline]
    pub fn of(event: &Event<'_>) -> Option<Self> {
        Self::parse(event.record(THREAD)?)
    }

    pub fn parse(record: &Record<'_>) -> Option<Self> {
        let mut fields = record.fields();
        let mut next =
            |name: &str| fields.next().filter(|(key, _)| *key == name.as_bytes()).map(|(_, value)| value);
        let is_possible = |time: &i64| *time >= 0;
        Some(Self {
            tid: next("tid")?.decimal()?,
            entered: next("entered")?.decimal().filter(is_possible)?,
            exited: next("exited")?.decimal().filter(is_possible)?,
            after_wait: next("wait_entered").and_then(|entered| {
                Some(Wait {
                    entered: entered.decimal().filter(is_possible)?,
                    number: next("after_wait")?.decimal()?,
                })
            }),
        })
    }
}

/// The number, the object and, in a snapshot, the open flags of each descriptor. A mapping's number is -1.
pub fn descriptors<'a>(event: &Event<'a>) -> impl Iterator<Item = (i32, Object, Option<u32>)> + use<'a> {
    event.records.iter().filter(|record| record.is(OBJECT)).filter_map(described)
}

impl Object {
    pub fn parse(record: &Record<'_>) -> Option<Self> {
        described(record).map(|(_, object, _)| object)
    }
}

fn described(record: &Record<'_>) -> Option<(i32, Object, Option<u32>)> {
    let (mut number, mut inode, mut flags, mut object) = (None, None, None, Object::default());
    let device =
        |text| device_number(text).map(|both| Device { major: (both >> 32) as u32, minor: both as u32 });
    for (key, value) in record.fields() {
        match key {
            b"fd" => number = value.decimal(),
            b"inode" => inode = unsigned(value.bytes, 10),
            b"dev" => object.device = device(value.bytes)?,
            b"rdev" => object.special_device = device(value.bytes)?,
            b"mode" => object.mode = unsigned(value.bytes, 8)?.try_into().ok()?,
            b"ouid" => object.owner = value.decimal()?,
            b"ogid" => object.group = value.decimal()?,
            b"name" => object.path = value.string().unwrap_or_default().into_owned(),
            b"family" => object.socket = Some(Socket { family: value.decimal()?, ..Socket::default() }),
            b"style" => object.socket.as_mut()?.style = value.decimal()?,
            b"local" => object.socket.as_mut()?.local = unhex(value.bytes)?,
            b"remote" => object.socket.as_mut()?.remote = unhex(value.bytes)?,
            b"peer" => object.socket.as_mut()?.peer = unsigned(value.bytes, 10)?,
            b"flags" => flags = Some(value.hex()?.try_into().ok()?),
            _ => {}
        }
    }
    Some((number?, Object { inode: inode?, ..object }, flags))
}
