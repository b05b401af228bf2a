//! Reads what crosses the ring. `bpf/messages.h` has the layouts.

use sealtrace_events::probe::{Device, Namespaces, Object, Socket, Task};

use crate::error::{Error, Result};

pub mod kind {
    pub const CALL: u8 = 1;
    pub const THREAD: u8 = 2;
    pub const OBJECT: u8 = 3;
    pub const PROCESS: u8 = 4;
    pub const HELD: u8 = 5;
    /// This and all above it.
    pub const MATCHER: u8 = 16;
}

pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bytes(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or(Error::Malformed)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.bytes(N)?.try_into().map_err(|_| Error::Malformed)
    }

    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_ne_bytes)
    }

    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_ne_bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_ne_bytes)
    }

    pub fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_ne_bytes)
    }

    fn four<T>(&mut self, read: fn(&mut Self) -> Result<T>) -> Result<[T; 4]> {
        Ok([read(self)?, read(self)?, read(self)?, read(self)?])
    }

    pub fn arguments(&mut self) -> Result<[u64; 4]> {
        self.four(Self::u64)
    }

    /// A string in a field of this size.
    fn string(&mut self, size: usize) -> Result<Vec<u8>> {
        Ok(self.bytes(size)?.split(|&byte| byte == 0).next().unwrap_or_default().into())
    }

    /// The kernel's own encoding, which is not that of `stat`.
    fn device(&mut self) -> Result<Device> {
        self.u32().map(|number| Device { major: number >> 20, minor: number & 0xf_ffff })
    }
}

pub struct CallHead {
    pub flags: u8,
    pub index: u16,
    pub tid: u32,
    pub lost: u32,
    /// The wait's index, and its entry.
    pub after_wait: Option<(u16, u64)>,
    pub deviation: u16,
    pub entered: u64,
    pub exited: u64,
    pub result: i64,
    pub args: [u64; 4],
    pub object: u64,
}

impl CallHead {
    pub const X32: u8 = 1;
    pub const NO_RESULT: u8 = 2;
    pub const CONTESTED: u8 = 4;
    pub const SHARED_TABLE: u8 = 8;
    pub const ENTRY_UNSEEN: u8 = 16;
    pub const CREATED: u8 = 32;
    pub const EXCHANGED: u8 = 64;

    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let (_kind, flags, index, tid) = (reader.u8()?, reader.u8()?, reader.u16()?, reader.u32()?);
        let (lost, after_wait, deviation) = (reader.u32()?, reader.u16()?.checked_sub(1), reader.u16()?);
        let (entered, exited, result) = (reader.u64()?, reader.u64()?, reader.u64()?.cast_signed());
        let (args, object) = (reader.arguments()?, reader.u64()?);
        let after_wait = after_wait.zip(Some(reader.u64()?));
        Ok(Self { flags, index, tid, lost, after_wait, deviation, entered, exited, result, args, object })
    }

    pub fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }
}

pub struct Part<'a> {
    pub kind: u16,
    pub number: i32,
    pub value: u64,
    pub text: &'a [u8],
}

impl<'a> Part<'a> {
    pub const DESCRIPTOR: u16 = 1;
    pub const MADE: u16 = 2;
    pub const NAME: u16 = 3;
    pub const BASE: u16 = 4;
    pub const AFTER: u16 = 5;
    pub const PROGRAM: u16 = 6;
    pub const DIRECTORY: u16 = 7;
    pub const ARGUMENTS: u16 = 8;
    pub const ADDRESS: u16 = 9;
    pub const PAIR: u16 = 10;
    pub const MAPPING: u16 = 11;
    pub const OPEN_HOW: u16 = 12;
    pub const SOCKET_CALL: u16 = 13;
    pub const CHILD: u16 = 14;
    pub const TARGET: u16 = 15;
    pub const INCOMPLETE: u16 = 16;

    pub fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let (kind, length) = (reader.u16()?, usize::from(reader.u16()?));
        let (number, value) = (reader.u32()?.cast_signed(), reader.u64()?);
        Ok(Self { kind, number, value, text: &reader.bytes(length.next_multiple_of(8))?[..length] })
    }
}

pub struct ObjectMessage {
    pub id: u64,
    pub object: Object,
    /// The start of its path is missing.
    pub is_cut: bool,
    /// It is only a name, which leads to nothing.
    pub is_absent: bool,
}

impl ObjectMessage {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        const SOCKET: u8 = 1;
        const CUT: u8 = 2;
        const UNROOTED: u8 = 4;
        const ABSENT: u8 = 8;
        const ADDRESS_BYTES: usize = 128;
        let reader = &mut Reader::new(bytes);
        let (_kind, flags, path_length, mode) = (reader.u8()?, reader.u8()?, reader.u16()?, reader.u32()?);
        let (id, inode, peer) = (reader.u64()?, reader.u64()?, reader.u64()?);
        let (device, special_device) = (reader.device()?, reader.device()?);
        let (owner, group, family, style) = (reader.u32()?, reader.u32()?, reader.u16()?, reader.u16()?);
        let (local_length, remote_length) = (usize::from(reader.u16()?), usize::from(reader.u16()?));
        let mut object = Object { device, inode, mode, special_device, owner, group, ..Object::default() };
        if flags & SOCKET != 0 {
            let local = Reader::new(reader.bytes(ADDRESS_BYTES)?).bytes(local_length)?.into();
            let remote = reader.bytes(remote_length)?.into();
            object.socket = Some(Socket { family, style, local, remote, peer });
        } else {
            let path = reader.bytes(path_length.into())?;
            // Neither a nameless entry, which the kernel calls "/", nor the end of a path may seem absolute.
            let is_rooted = flags & (UNROOTED | CUT) == 0;
            object.path = path.strip_prefix(b"/").filter(|_| !is_rooted).unwrap_or(path).into();
        }
        Ok(Self { id, object, is_cut: flags & CUT != 0, is_absent: flags & ABSENT != 0 })
    }
}

pub const TITLE_BYTES: usize = 128;

/// A thread without its program's path, and the id of that program.
pub fn read_thread(bytes: &[u8]) -> Result<(Task, u64)> {
    let reader = &mut Reader::new(bytes);
    let (_kind, title_length, cgroup_length) = (reader.u8()?, reader.u8()?, reader.u16()?);
    let [tid, pid, ppid, inner_pid] = reader.four(Reader::u32)?;
    let (login_uid, session) = (reader.u32()?, reader.u32()?);
    let (uids, gids) = (reader.four(Reader::u32)?, reader.four(Reader::u32)?);
    let [mount, pid_space, net, user] = reader.four(Reader::u32)?;
    let namespaces = Namespaces { mount, pid: pid_space, net, user, uts: reader.u32()?, ipc: reader.u32()? };
    let (_unused, cgroup_id, program) = (reader.u32()?, reader.u64()?, reader.u64()?);
    let task = Task {
        pid,
        tid,
        ppid,
        inner_pid,
        login_uid,
        session,
        uids,
        gids,
        namespaces,
        cgroup_id,
        observer: None,
        executable: Vec::new(),
        name: reader.string(16)?,
        terminal: reader.string(32)?,
        host_name: reader.string(64)?,
        title: title(Reader::new(reader.bytes(TITLE_BYTES)?).bytes(title_length.into())?),
        cgroup: reader.bytes(cgroup_length.into())?.into(),
    };
    Ok((task, program))
}

pub fn title(command_line: &[u8]) -> Vec<u8> {
    let start = &command_line[..command_line.len().min(TITLE_BYTES)];
    start[..start.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)].into()
}

/// Each argument ends with a NUL, but for one that was cut short.
pub fn split_arguments(command_line: &[u8]) -> Vec<Vec<u8>> {
    let arguments = command_line.split_inclusive(|&byte| byte == 0);
    arguments.map(|argument| argument.strip_suffix(b"\0").unwrap_or(argument).into()).collect()
}
