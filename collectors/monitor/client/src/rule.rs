//! Which events a monitor wants, and how each is delivered.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use crate::{Fields, Network, Ops};

/// How much of a folder a rule covers. Where rules overlap, the deepest decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scope {
    /// The file or folder alone.
    Itself,
    /// Everything below the folder, at any depth, but not the folder.
    Below,
    /// The folder and everything below it.
    Tree,
    /// Takes the file, or the folder and everything below it, out of a rule further up.
    Ignore,
}

/// What a rule is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Object {
    /// The file that the path names when the monitor is created, whatever it is called later.
    File(PathBuf, Scope),
    /// IP sockets, by range of addresses and of ports.
    Socket(Network, RangeInclusive<u16>),
    /// The watched processes themselves.
    Process,
}

/// One kind of event to watch. It is batched and reliable unless told otherwise.
///
/// ```
/// use sealtrace_monitor_client::{Fields, Network, Ops, Rule};
///
/// let outside_the_site = [Rule::tree("/", Ops::READ | Ops::WRITE), Rule::ignore("/var/www")];
/// let edits = Rule::file("/etc/hosts", Ops::WRITE).fields(Fields::USUAL | Fields::DATA);
/// let mail = Rule::socket(Network::ANY, 25..=25, Ops::CONNECT).droppable();
/// let programs = Rule::process(Ops::EXEC).synchronous();
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct Rule {
    /// What is watched.
    pub object: Object,
    /// Which operations on it.
    pub ops: Ops,
    /// What each event carries.
    pub fields: Fields,
    /// Each event is delivered at once, and after the call its process waits until it is handled.
    pub synchronous: bool,
    /// When the monitor's buffer is full, events are counted and dropped; no process is held back.
    pub droppable: bool,
}

impl Rule {
    /// Watches these operations on any object.
    pub fn new(object: Object, ops: Ops) -> Self {
        Self { object, ops, fields: Fields::USUAL, synchronous: false, droppable: false }
    }

    /// Watches one file, or a folder without what it holds.
    pub fn file(path: impl Into<PathBuf>, ops: Ops) -> Self {
        Self::new(Object::File(path.into(), Scope::Itself), ops)
    }

    /// Watches a file, or a folder and everything below it.
    pub fn tree(path: impl Into<PathBuf>, ops: Ops) -> Self {
        Self::new(Object::File(path.into(), Scope::Tree), ops)
    }

    /// Leaves a file, or a folder and everything below it, out of a rule further up.
    pub fn ignore(path: impl Into<PathBuf>) -> Self {
        Self::new(Object::File(path.into(), Scope::Ignore), Ops::FILE)
    }

    /// Watches sockets by the peer's address and port. For [`Ops::ACCEPT`] the port is the
    /// socket's own, and for [`Ops::BIND`] both are.
    pub fn socket(network: Network, ports: RangeInclusive<u16>, ops: Ops) -> Self {
        Self::new(Object::Socket(network, ports), ops)
    }

    /// Watches the life of the processes.
    pub fn process(ops: Ops) -> Self {
        Self::new(Object::Process, ops)
    }

    /// Picks what each event carries.
    pub fn fields(self, fields: Fields) -> Self {
        Self { fields, ..self }
    }

    /// Makes the process wait until the monitor has handled each event.
    pub fn synchronous(self) -> Self {
        Self { synchronous: true, ..self }
    }

    /// Lets events be dropped, and counted, when the monitor falls behind.
    pub fn droppable(self) -> Self {
        Self { droppable: true, ..self }
    }

    pub(crate) fn fault(&self) -> Option<String> {
        let (kind, fitting) = match &self.object {
            Object::File(..) => ("file", Ops::FILE),
            Object::Socket(_, ports) if ports.is_empty() => {
                return Some("the range of ports is empty; put the lower port first".into());
            }
            Object::Socket(..) => ("socket", Ops::SOCKET),
            Object::Process => ("process", Ops::PROCESS),
        };
        let choice = || fitting.names().collect::<Vec<_>>().join(", ");
        if let Some(stray) = (self.ops - fitting).names().next() {
            Some(format!("a {kind} has no operation {stray:?}; choose from {}", choice()))
        } else if self.ops.is_empty() {
            Some(format!("the rule has no operation; choose from {}", choice()))
        } else if self.synchronous && self.droppable {
            Some("a rule cannot be both synchronous and droppable; choose one".into())
        } else {
            None
        }
    }
}
