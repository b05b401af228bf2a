//! The two sets that a rule picks from: operations, and the fields of an event.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

macro_rules! set {
    ($(#[$doc:meta])* $set:ident { $($(#[$about:meta])* $member:ident = $bit:literal $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $set(u32);

        impl $set {
            /// The empty set.
            pub const NONE: Self = Self(0);
            $($(#[$about])* pub const $member: Self = Self(1 << $bit);)*
            pub(crate) const NAMED: &[(&str, Self)] = &[$(($name, Self::$member)),*];

            /// Whether every member of `other` is in this set.
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            /// Whether any member of `other` is in this set.
            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }

            /// Whether the set has no member.
            pub const fn is_empty(self) -> bool {
                self.0 == 0
            }

            /// The members, as TOML and JSON spell them.
            pub fn names(self) -> impl Iterator<Item = &'static str> {
                Self::NAMED.iter().filter(move |(_, one)| self.contains(*one)).map(|(name, _)| *name)
            }

            /// The member that TOML and JSON spell this way.
            pub fn from_name(name: &str) -> Option<Self> {
                Self::NAMED.iter().find(|(known, _)| *known == name).map(|(_, one)| *one)
            }

            #[doc(hidden)]
            pub const fn bits(self) -> u32 {
                self.0
            }

            #[doc(hidden)]
            pub const fn from_bits(bits: u32) -> Option<Self> {
                if bits & !(0 $(| 1 << $bit)*) == 0 { Some(Self(bits)) } else { None }
            }
        }

        impl BitOr for $set {
            type Output = Self;
            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl BitOrAssign for $set {
            fn bitor_assign(&mut self, other: Self) {
                self.0 |= other.0;
            }
        }

        impl BitAnd for $set {
            type Output = Self;
            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }

        impl Sub for $set {
            type Output = Self;
            fn sub(self, other: Self) -> Self {
                Self(self.0 & !other.0)
            }
        }

        impl fmt::Debug for $set {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.debug_list().entries(self.names()).finish()
            }
        }
    };
}

set! {
    /// The operations that a [`Rule`](crate::Rule) watches. Join them with `|`.
    ///
    /// ```
    /// use sealtrace_monitor_client::Ops;
    ///
    /// let changes = Ops::WRITE | Ops::METADATA | Ops::DIRECTORY;
    /// assert_eq!(changes, Ops::FILE - Ops::OPEN - Ops::READ - Ops::EXECUTE);
    /// ```
    Ops {
        /// A file is opened for reading, read or mapped, or a folder is listed.
        READ = 0 "read",
        /// A file is opened for writing, written, truncated, or mapped shared and writable.
        WRITE = 1 "write",
        /// A file is run, or mapped as code.
        EXECUTE = 2 "execute",
        /// A file's mode, owner, times or extended attributes are changed.
        METADATA = 3 "metadata",
        /// A name is created, linked, renamed or deleted.
        DIRECTORY = 4 "directory",
        /// A file is opened in any mode. Alone, it leaves out the reads and writes that follow.
        OPEN = 5 "open",
        /// A socket connects to the address.
        CONNECT = 8 "connect",
        /// A connection from the address is accepted.
        ACCEPT = 9 "accept",
        /// A socket is bound to the address.
        BIND = 10 "bind",
        /// Data is sent to the address.
        SEND = 11 "send",
        /// Data is received from the address.
        RECEIVE = 12 "receive",
        /// The process starts a child.
        FORK = 16 "fork",
        /// The process runs another program.
        EXEC = 17 "exec",
        /// The process ends.
        EXIT = 18 "exit",
        /// The process sends a signal.
        SIGNAL = 19 "signal",
        /// The process's user or group ids change.
        IDENTITY = 20 "identity",
    }
}

impl Ops {
    /// Every operation on a file.
    pub const FILE: Self = Self(0x3f);
    /// Every operation on a socket.
    pub const SOCKET: Self = Self(0x1f << 8);
    /// Every operation of a process.
    pub const PROCESS: Self = Self(0x1f << 16);
}

set! {
    /// What an [`Event`](crate::Event) carries. A field that is not asked for is not gathered.
    Fields {
        /// The wall-clock time.
        TIME = 0 "time",
        /// The process and the thread.
        PID = 1 "pid",
        /// The process's user and group ids.
        IDS = 2 "ids",
        /// The process's short name, which it can change at will.
        COMMAND = 3 "command",
        /// The device and inode of the program that the process runs.
        PROGRAM = 4 "program",
        /// The file's device and inode.
        INODE = 5 "inode",
        /// The file's canonical path, as `realpath` would give it.
        PATH = 6 "path",
        /// The bytes read or written, or the arguments of an exec.
        DATA = 7 "data",
    }
}

impl Fields {
    /// Every field but the data. A new rule starts with these.
    pub const USUAL: Self = Self(0x7f);
}
