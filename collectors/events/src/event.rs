//! An event: the records that share a stamp, and typed views of the common ones.

use std::borrow::Cow;

use crate::address::SocketAddress;
use crate::call::Call;
use crate::line::{Record, Stamp};
use crate::paths::{self, PathItem};

#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    pub stamp: Stamp,
    /// In the order in which they were logged; never empty.
    pub records: &'a [Record<'a>],
    pub call: Option<Call<'a>>,
}

impl<'a> Event<'a> {
    pub fn new(stamp: Stamp, records: &'a [Record<'a>]) -> Self {
        let call = records.iter().find(|record| record.is("SYSCALL")).map(Call::parse);
        Self { stamp, records, call }
    }

    pub fn record(&self, kind: &str) -> Option<&'a Record<'a>> {
        self.records.iter().find(|record| record.is(kind))
    }

    pub fn working_directory(&self) -> Option<Cow<'a, [u8]>> {
        self.record("CWD")?.value("cwd")?.string()
    }

    /// The first 128 bytes of the command line, with spaces between its arguments.
    pub fn title(&self) -> Option<Vec<u8>> {
        let title = self.record("PROCTITLE")?.value("proctitle")?.string()?;
        let end = title.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        Some(title[..end].iter().map(|&byte| if byte == 0 { b' ' } else { byte }).collect())
    }

    /// Empty unless the event started a program.
    pub fn arguments(&self) -> Vec<Cow<'a, [u8]>> {
        crate::arguments::arguments(self.records.iter().filter(|record| record.is("EXECVE")))
    }

    pub fn paths(&self) -> Vec<PathItem<'a>> {
        self.records.iter().filter(|record| record.is("PATH")).map(PathItem::parse).collect()
    }

    /// The one of `paths` that the call is about: the old name of a rename, the script of an exec. It is a
    /// parent directory only where the lookup got no further.
    pub fn subject(&self, paths: &[PathItem<'a>]) -> Option<PathItem<'a>> {
        paths::subject(paths, self.call.and_then(|call| call.name))
    }

    pub fn socket_address(&self) -> Option<SocketAddress> {
        SocketAddress::parse(&self.record("SOCKADDR")?.value("saddr")?.string()?)
    }
}
