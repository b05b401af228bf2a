//! What a monitor is told.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::SystemTime;

use crate::Ops;

macro_rules! actions {
    ($($(#[$about:meta])* $action:ident = $code:literal $name:literal,)*) => {
        /// What a process did.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Action {
            $($(#[$about])* $action = $code,)*
        }

        impl Action {
            /// The action as JSON spells it.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$action => $name,)*
                }
            }

            #[doc(hidden)]
            pub const fn from_code(code: u8) -> Option<Self> {
                match code {
                    $($code => Some(Self::$action),)*
                    _ => None,
                }
            }
        }
    };
}

actions! {
    /// Opened a file; [`Event::ops`] says what for.
    Open = 1 "open",
    /// Read from a file.
    Read = 2 "read",
    /// Wrote to a file.
    Write = 3 "write",
    /// Ran a file.
    Execute = 4 "execute",
    /// Mapped a file into memory; [`Event::ops`] says what for.
    Map = 5 "map",
    /// Changed a file's length.
    Truncate = 6 "truncate",
    /// Listed a folder.
    List = 7 "list",
    /// Changed a file's mode.
    Chmod = 8 "chmod",
    /// Changed a file's owner or group.
    Chown = 9 "chown",
    /// Set a file's times.
    SetTimes = 10 "set-times",
    /// Set or removed an extended attribute or an access list.
    SetAttribute = 11 "set-attribute",
    /// Created a file.
    Create = 12 "create",
    /// Created a folder.
    Mkdir = 13 "mkdir",
    /// Deleted a name of a file.
    Delete = 14 "delete",
    /// Deleted a folder.
    Rmdir = 15 "rmdir",
    /// Renamed a file to [`Event::new_path`].
    Rename = 16 "rename",
    /// Gave a file the further name [`Event::new_path`].
    Link = 17 "link",
    /// Created a symbolic link.
    Symlink = 18 "symlink",
    /// Began to connect to [`Event::address`].
    Connect = 32 "connect",
    /// Accepted a connection from [`Event::address`].
    Accept = 33 "accept",
    /// Bound a socket to [`Event::address`].
    Bind = 34 "bind",
    /// Sent data to [`Event::address`].
    Send = 35 "send",
    /// Received data from [`Event::address`].
    Receive = 36 "receive",
    /// Started the child [`Event::other_pid`].
    Fork = 48 "fork",
    /// Became the program [`Event::path`].
    Exec = 49 "exec",
    /// Ended, with [`Event::exit_code`] or by [`Event::signal`].
    Exit = 50 "exit",
    /// Sent [`Event::signal`] to [`Event::other_pid`].
    Signal = 51 "signal",
    /// Took the ids in [`Event::user`] and [`Event::group`].
    Identity = 52 "identity",
}

/// A file, by the numbers that `stat` gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId {
    /// `st_dev`.
    pub device: u64,
    /// `st_ino`.
    pub inode: u64,
}

/// A process's four user ids, or its four group ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ids {
    /// Who started the process.
    pub real: u32,
    /// Whose rights it has now.
    pub effective: u32,
    /// Whose rights it may take back.
    pub saved: u32,
    /// Whose rights it has over files.
    pub file_system: u32,
}

/// One thing that a watched process did.
///
/// A field is `None` if the rule did not pick it, or if it does not apply to the action. Paths,
/// names and data are the watched program's own bytes: escape them before you show them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// What was done.
    pub action: Action,
    /// The place in [`Spec::rules`](crate::Spec::rules) of the rule that matched, from 0.
    pub rule: usize,
    /// The operations that the action counts as, such as reading and writing for an open.
    pub ops: Ops,
    /// Whether a path or the data was too long, and is given only in part.
    pub truncated: bool,
    /// Whether the data or a path was kept back, as the monitor's owner has no right to it.
    pub withheld: bool,
    /// When.
    pub time: Option<SystemTime>,
    /// The process.
    pub pid: Option<u32>,
    /// The thread.
    pub tid: Option<u32>,
    /// The process's user ids.
    pub user: Option<Ids>,
    /// The process's group ids.
    pub group: Option<Ids>,
    /// The process's short name, which it can change at will.
    pub command: Option<OsString>,
    /// The program that the process runs.
    pub program: Option<FileId>,
    /// The file acted on.
    pub file: Option<FileId>,
    /// Its canonical path.
    pub path: Option<PathBuf>,
    /// The name that a rename or a link gives it.
    pub new_path: Option<PathBuf>,
    /// How many bytes were moved, if the data was picked, or the length that a file is cut to.
    pub size: Option<u64>,
    /// The bytes moved, or an exec's arguments, each ended by a zero byte.
    pub data: Option<Vec<u8>>,
    /// A file's new permissions.
    pub mode: Option<u32>,
    /// The peer's address, or for a bind the socket's own.
    pub address: Option<SocketAddr>,
    /// The IP protocol: 6 is TCP, and 17 is UDP.
    pub protocol: Option<u16>,
    /// The child of a fork, or the target of a signal.
    pub other_pid: Option<u32>,
    /// The signal that was sent, or that ended the process.
    pub signal: Option<u32>,
    /// The code that the process ended with.
    pub exit_code: Option<u32>,
}

impl Event {
    /// An event with no field set, such as a monitor's own tests need.
    pub const fn new(action: Action, rule: usize) -> Self {
        Self {
            action,
            rule,
            ops: Ops::NONE,
            truncated: false,
            withheld: false,
            time: None,
            pid: None,
            tid: None,
            user: None,
            group: None,
            command: None,
            program: None,
            file: None,
            path: None,
            new_path: None,
            size: None,
            data: None,
            mode: None,
            address: None,
            protocol: None,
            other_pid: None,
            signal: None,
            exit_code: None,
        }
    }
}
