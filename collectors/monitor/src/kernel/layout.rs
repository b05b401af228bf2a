//! The structs of `bpf/tables.h`, which explains them. Opening a map checks their sizes.
#![expect(unsafe_code, reason = "they cross to and from the kernel as bytes")]

use aya::Pod;

pub const MONITORS: usize = 64;
pub const TERMS: usize = 64;
pub const RULES: usize = 128;
pub const GROUPS: usize = 64;
pub const ROOTS: usize = 32;
pub const PINS: usize = 64;
pub const FILE_OPS: usize = 6;
pub const OPS: usize = 24;
pub const FILTER_BYTES: usize = 4096;

pub mod verdict {
    pub const SYNCHRONOUS: u32 = 1 << 8;
    pub const RELIABLE: u32 = 1 << 9;
    pub const HIT: u32 = 1 << 14;
    pub const IGNORE: u32 = 1 << 15;
    pub const RULE_SHIFT: u32 = 16;
}

pub mod term {
    pub const ALL: u32 = 0;
    pub const AND: u32 = 1;
    pub const OR: u32 = 2;
    pub const NOT: u32 = 3;
    pub const PID: u32 = 4;
    pub const DESCENDANT: u32 = 5;
    pub const PROGRAM: u32 = 6;
    pub const USER: u32 = 8;
    pub const GROUP: u32 = 12;
}

pub mod message {
    pub const HIT: u32 = 1;
    pub const STOPPED: u32 = 2;
    pub const GONE: u32 = 3;
    pub const OVERFLOW: u32 = 4;
}

pub mod flag {
    pub const SIZE: u16 = 1;
    pub const MODE: u16 = 2;
    pub const ADDRESS: u16 = 4;
    pub const FILE: u16 = 8;
    pub const PATH: u16 = 16;
    pub const NEW_PATH: u16 = 32;
    pub const DATA: u16 = 64;
    pub const PATH_CUT: u16 = 128;
    pub const NEW_PATH_CUT: u16 = 256;
    pub const DATA_CUT: u16 = 512;
    pub const WITHHELD: u16 = 1024;
}

/// Declares structs of integers that have no padding.
macro_rules! plain {
    ($($name:ident { $($field:ident: $type:ty),* $(,)? })*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name { $(pub $field: $type),* }

        const _: () = assert!(size_of::<$name>() == 0 $(+ size_of::<$type>())*);

        // SAFETY: it holds only integers, and has no padding, as is checked above.
        unsafe impl Pod for $name {}

        impl Default for $name {
            fn default() -> Self {
                // SAFETY: zero is a value of every integer.
                unsafe { std::mem::zeroed() }
            }
        }
    )*};
}

plain! {
    InodeId { number: u64, device: u32, generation: u32 }
    Identified { inode: InodeId, dentry: u64, is_folder: u64 }
    Term { kind: u32, value: u32, program: InodeId }
    SocketRule { network: [u8; 16], mask: [u8; 16], first_port: u32, last_port: u32, ops: u32, verdict: u32 }
    Monitor {
        serial: u32,
        owner: u32,
        created: u64,
        wake_mask: u32,
        data_of: u32,
        has_folders: u32,
        group_count: u32,
        term_count: u32,
        root_count: u32,
        socket_count: u32,
        unused: u32,
        groups: [u32; GROUPS],
        roots: [u32; ROOTS],
        verdicts: [u32; OPS],
        terms: [Term; TERMS],
        sockets: [SocketRule; RULES],
    }
    Pins { since: u64, pids: [u32; PINS] }
    Switches {
        generation: u32,
        newest_slot: u32,
        live: u64,
        with_files: u64,
        with_folders: u64,
        with_data: u64,
        wanted: [u64; OPS],
    }
    Credit { allowed: u64, holds: u64 }
    Counters { produced: u64, dropped: u64, followed: i64, has_overflowed: u64 }
    FileKey { inode: InodeId, slot: u32, serial: u32 }
    FileRules { itself: [u32; FILE_OPS], below: [u32; FILE_OPS], is_followed: u32 }
    Notice { kind: u32, slot: u32, serial: u32, tid: u32, pid: u32, unused: u32, inode: InodeId }
    HitHead {
        kind: u32,
        slot: u32,
        serial: u32,
        tid: u32,
        pid: u32,
        verdict: u32,
        flags: u16,
        lengths: [u16; 3],
        time: u64,
        ids: [u32; 8],
        command: [u8; 16],
        program: InodeId,
        file: InodeId,
        action: u32,
        ops: u32,
        size: u64,
        address: [u8; 16],
        port: u16,
        protocol: u16,
        mode: u32,
        other_pid: u32,
        code: u32,
    }
}

const _: () = assert!(size_of::<HitHead>() == 168);

/// The struct that a message starts with, and the rest.
pub fn split<T: Pod>(message: &[u8]) -> Option<(T, &[u8])> {
    let (head, rest) = message.split_at_checked(size_of::<T>())?;
    // SAFETY: `head` has the size of a `T`, and any bytes make a `Pod`.
    Some((unsafe { head.as_ptr().cast::<T>().read_unaligned() }, rest))
}
