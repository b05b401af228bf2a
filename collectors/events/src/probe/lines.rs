//! Entries as audit lines: the kernel's own records where it has one, and ours for the rest.

mod notes;

use std::collections::HashSet;
use std::fmt::Arguments;
use std::io::Write;

use super::model::{Binding, Detail, Device, Entry, Match, Object, Snapshot, SystemCall, Task, Wait};
use super::{CHILD, INCOMPLETE, NANOS_PER_MILLI, OBJECT, PROCESS, TASK, THREAD};
use crate::line::{OwnedLine, OwnedRecord};
use crate::paths::NameType;
use crate::reduced::{Definition, Deviation, MatchRecord, TemplateId};
use crate::text::{push_hex, push_untrusted};

const O_RDONLY: u32 = 0;
const O_RDWR: u32 = 2;
/// Results from this one up to -1 are errors. A lower one is an address.
const LOWEST_ERROR: i64 = -4095;

/// With the definition of any template that the entry cites.
pub fn lines(entry: &Entry, serial: u32) -> Vec<OwnedLine> {
    lines_defining(entry, serial, &mut HashSet::new())
}

/// Leaves out the definitions in `defined`, and adds the others to it.
pub fn lines_defining(entry: &Entry, serial: u32, defined: &mut HashSet<TemplateId>) -> Vec<OwnedLine> {
    let mut records = Records { list: Vec::with_capacity(6), paths: 0, defined };
    let task = match entry {
        Entry::Call(call) => Some(records.call(call)),
        Entry::Snapshot(process) => Some(records.snapshot(process)),
        Entry::Match(matched) => Some(records.matched(matched)),
        Entry::Note(note) => {
            records.note(note);
            note.task.as_deref()
        }
    };
    if let Some(task) = task {
        if let Some(observer) = task.observer.as_ref().filter(|_| !matches!(entry, Entry::Note(_))) {
            records.observer(observer);
        }
        records.add("PROCTITLE").string("proctitle=", &task.title);
    }
    let stamp = entry.stamp(serial);
    records.list.into_iter().map(|record| OwnedLine { node: None, stamp, record }).collect()
}

struct Records<'d> {
    list: Vec<OwnedRecord>,
    paths: u32,
    defined: &'d mut HashSet<TemplateId>,
}

impl Records<'_> {
    fn add(&mut self, kind: &str) -> Body<'_> {
        Body(&mut self.list.push_mut(OwnedRecord::plain(kind, Vec::with_capacity(256))).body)
    }

    fn call<'c>(&mut self, call: &'c SystemCall) -> &'c Task {
        let mut body = self.add("SYSCALL");
        body.put(format_args!("arch={:x} syscall={}", call.arch, call.number));
        if let Some(result) = call.result {
            let success = if (LOWEST_ERROR..0).contains(&result) { "no" } else { "yes" };
            body.put(format_args!(" success={success} exit={result}"));
        }
        let [a0, a1, a2, a3] = call.args;
        let items = call.details.iter().filter(|detail| matches!(detail, Detail::Path { .. })).count();
        body.put(format_args!(" a0={a0:x} a1={a1:x} a2={a2:x} a3={a3:x} items={items} ")).caller(&call.task);
        self.thread(&call.task, call.entered, call.exited, call.after_wait);
        self.descriptors(&call.descriptors);
        call.details.iter().for_each(|detail| self.detail(detail));
        &call.task
    }

    fn snapshot<'s>(&mut self, process: &'s Snapshot) -> &'s Task {
        self.add(PROCESS).put(format_args!("started={} ", process.started)).caller(&process.task);
        self.thread(&process.task, process.taken, process.taken, None);
        if !process.arguments.is_empty() {
            self.arguments(process.arguments.len(), &process.arguments);
        }
        if !process.working_directory.is_empty() {
            self.add("CWD").string("cwd=", &process.working_directory);
        }
        if let Some(program) = &process.program {
            self.path(&program.path, NameType::Normal, Some(program));
        }
        let open = process.descriptors.iter().map(|((number, object), flags)| (*number, object, *flags));
        let mapped = (process.mappings.iter())
            .map(|(object, writable)| (-1, object, if *writable { O_RDWR } else { O_RDONLY }));
        for (number, object, flags) in open.chain(mapped) {
            self.add(OBJECT).object(number, object).put(format_args!(" flags={flags:x}"));
        }
        &process.task
    }

    fn matched<'m>(&mut self, matched: &'m Match) -> &'m Task {
        self.define(&matched.template);
        let mut caller = Vec::new();
        Body(&mut caller).put(format_args!("arch={:x} ", matched.arch)).caller(&matched.task);
        let record = MatchRecord {
            template: matched.template.id,
            count: matched.count,
            end: matched.ended / NANOS_PER_MILLI,
            replaced: None,
            caller: &caller,
            enriched: &[],
        };
        self.list.push(record.record());
        self.thread(&matched.task, matched.began, matched.ended, None);
        self.descriptors(&matched.descriptors);
        &matched.task
    }

    fn thread(&mut self, task: &Task, entered: i64, exited: i64, after_wait: Option<Wait>) {
        let mut body = self.add(THREAD);
        body.put(format_args!("tid={} entered={entered} exited={exited}", task.tid));
        if let Some(Wait { number, entered }) = after_wait {
            body.put(format_args!(" wait_entered={entered} after_wait={number}"));
        }
        let spaces = &task.namespaces;
        self.add(TASK)
            .put(format_args!("inner_pid={} cgroup_id={}", task.inner_pid, task.cgroup_id))
            .string(" cgroup=", &task.cgroup)
            .put(format_args!(" mnt_ns={} pid_ns={} net_ns={}", spaces.mount, spaces.pid, spaces.net))
            .put(format_args!(" user_ns={} uts_ns={} ipc_ns={}", spaces.user, spaces.uts, spaces.ipc))
            .string(" host_name=", &task.host_name);
    }

    fn descriptors(&mut self, descriptors: &[Binding]) {
        for (number, object) in descriptors {
            self.add(OBJECT).object(*number, object);
        }
    }

    fn detail(&mut self, detail: &Detail) {
        let mut put = |kind, text: Arguments<'_>| _ = self.add(kind).put(text);
        match *detail {
            Detail::Pair(first, second) => put("FD_PAIR", format_args!("fd0={first} fd1={second}")),
            Detail::Mapping { descriptor, flags } => {
                put("MMAP", format_args!("fd={descriptor} flags={flags:#x}"))
            }
            Detail::OpenHow { flags, mode, resolve } => {
                put("OPENAT2", format_args!("oflag=0{flags:o} mode=0{mode:o} resolve={resolve:#x}"));
            }
            Detail::SocketCall([a0, a1, a2, a3]) => {
                put("SOCKETCALL", format_args!("nargs=4 a0={a0:x} a1={a1:x} a2={a2:x} a3={a3:x}"));
            }
            Detail::Child { pid, tid, flags } => {
                put(CHILD, format_args!("pid={pid} tid={tid} flags={flags:x}"))
            }
            Detail::Target { pid } => put("OBJ_PID", format_args!("opid={pid}")),
            Detail::Path { ref name, role, ref object } => self.path(name, role, object.as_deref()),
            Detail::WorkingDirectory(ref path) => _ = self.add("CWD").string("cwd=", path),
            Detail::Arguments { count, ref list } => self.arguments(count as usize, list),
            Detail::Address(ref address) => _ = self.add("SOCKADDR").hex("saddr=", address),
            Detail::Incomplete(ref what) => _ = self.add(INCOMPLETE).string("what=", what.as_bytes()),
            Detail::Deviation { ref template, step, reason } => {
                self.define(template);
                self.list.push(Deviation { template: template.id, step, reason }.record());
            }
        }
    }

    fn path(&mut self, name: &[u8], role: NameType, object: Option<&Object>) {
        let item = self.paths;
        self.paths += 1;
        let mut body = self.add("PATH");
        body.put(format_args!("item={item}")).string(" name=", name);
        if let Some(object) = object {
            body.inode(object);
        }
        let role = match role {
            NameType::Normal => "NORMAL",
            NameType::Parent => "PARENT",
            NameType::Create => "CREATE",
            NameType::Delete => "DELETE",
            NameType::Unknown => "UNKNOWN",
        };
        body.put(format_args!(" nametype={role}"));
    }

    /// A reader shows each argument up to `argc`, so one that was left out would look empty.
    fn arguments(&mut self, count: usize, list: &[Vec<u8>]) {
        let mut body = self.add("EXECVE");
        body.put(format_args!("argc={}", list.len()));
        for (index, argument) in list.iter().enumerate() {
            body.put(format_args!(" a{index}="));
            push_untrusted(body.0, argument);
        }
        if count > list.len() {
            self.add(INCOMPLETE).put(format_args!("what=\"arguments\" argc={count}"));
        }
    }

    fn define(&mut self, template: &Definition) {
        if self.defined.insert(template.id) {
            self.list.push(template.record());
        }
    }
}

/// A record that is being written.
struct Body<'b>(&'b mut Vec<u8>);

impl Body<'_> {
    fn put(&mut self, text: Arguments<'_>) -> &mut Self {
        self.0.write_fmt(text).expect("a vector has room");
        self
    }

    /// An empty string is one that is not known.
    fn string(&mut self, key: &str, value: &[u8]) -> &mut Self {
        self.0.extend_from_slice(key.as_bytes());
        if value.is_empty() {
            self.0.extend_from_slice(b"(null)");
        } else {
            push_untrusted(self.0, value);
        }
        self
    }

    fn hex(&mut self, key: &str, value: &[u8]) -> &mut Self {
        self.0.extend_from_slice(key.as_bytes());
        push_hex(self.0, value);
        self
    }

    fn caller(&mut self, task: &Task) -> &mut Self {
        let ([uid, euid, suid, fsuid], [gid, egid, sgid, fsgid]) = (task.uids, task.gids);
        self.put(format_args!(
            "ppid={} pid={} auid={} uid={uid} gid={gid}",
            task.ppid, task.pid, task.login_uid
        ))
        .put(format_args!(" euid={euid} suid={suid} fsuid={fsuid} egid={egid} sgid={sgid} fsgid={fsgid}"))
        .terminal(&task.terminal)
        .put(format_args!(" ses={}", task.session))
        .string(" comm=", &task.name)
        .string(" exe=", &task.executable)
    }

    /// The kernel gives a terminal's name bare. One that could pass for further fields is a string.
    fn terminal(&mut self, name: &[u8]) -> &mut Self {
        let is_bare = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./".contains(&byte);
        match str::from_utf8(name) {
            Ok("") => self.put(format_args!(" tty=(none)")),
            Ok(bare) if bare.bytes().all(is_bare) => self.put(format_args!(" tty={bare}")),
            _ => self.string(" tty=", name),
        }
    }

    fn inode(&mut self, object: &Object) -> &mut Self {
        let Object { inode, mode, owner, group, .. } = object;
        self.put(format_args!(" inode={inode} dev="))
            .device(object.device)
            .put(format_args!(" mode=0{mode:o} ouid={owner} ogid={group} rdev="))
            .device(object.special_device)
    }

    fn device(&mut self, Device { major, minor }: Device) -> &mut Self {
        self.put(format_args!("{major:02x}:{minor:02x}"))
    }

    fn object(&mut self, number: i32, object: &Object) -> &mut Self {
        self.put(format_args!("fd={number}")).inode(object);
        if !object.path.is_empty() {
            self.string(" name=", &object.path);
        }
        let Some(socket) = &object.socket else { return self };
        self.put(format_args!(" family={} style={}", socket.family, socket.style));
        for (key, address) in [(" local=", &socket.local), (" remote=", &socket.remote)] {
            if !address.is_empty() {
                self.hex(key, address);
            }
        }
        if socket.peer != 0 {
            self.put(format_args!(" peer={}", socket.peer));
        }
        self
    }
}
