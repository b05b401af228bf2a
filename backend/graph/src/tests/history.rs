//! Random histories of looping processes that meddle with each other's files, as auditd or the probe logs them.

use std::fmt::Write;

use fastrand::Rng;
use sealtrace_events::vocabulary::syscall_number;
use sealtrace_templates::{Entry, Name, Outcome, Step, Template, TemplateSet};

const X86_64: u32 = 0xc000_003e;
const FILES: usize = 7;
/// Descriptors below `FILES` are files. Then come pipes, and one socket.
const DESCRIPTORS: usize = FILES + 3;
const PROGRAMS: u32 = 4;

struct Looper {
    pid: u32,
    tid: u32,
    steps: Vec<(&'static str, usize)>,
    next: usize,
    has_waited: bool,
    /// Of its latest call, in milliseconds.
    exited: i64,
}

pub struct History {
    pub text: String,
    pub templates: TemplateSet,
    random: Rng,
    is_probed: bool,
    millis: i64,
    serial: u32,
}

impl History {
    pub fn new(seed: u64, is_probed: bool) -> Self {
        let (text, templates, random) = (String::new(), TemplateSet::default(), Rng::with_seed(seed));
        // An epoch of the builder ends halfway.
        let mut history =
            Self { text, templates, random, is_probed, millis: 1_800_000_000_000 - 200, serial: 0 };
        let mut loopers: Vec<_> = (0..PROGRAMS).map(|n| history.looper(100 + n, 100 + n)).collect();
        if is_probed {
            loopers.push(history.looper(100, 200));
        }
        history.set_up();
        for _ in 0..400 {
            if history.random.u8(..14) == 0 {
                history.meddle();
            } else {
                let chosen = history.random.usize(..loopers.len());
                history.go_on(&mut loopers[chosen]);
            }
        }
        history
    }

    fn looper(&mut self, pid: u32, tid: u32) -> Looper {
        let steps: Vec<_> = (0..self.random.usize(1..4))
            .map(|_| (if self.random.bool() { "read" } else { "write" }, self.random.usize(..DESCRIPTORS)))
            .collect();
        let step = |&(call, fd): &(&'static str, usize)| {
            let object = match fd {
                ..FILES => Name::Path(format!("/f{fd}").into()),
                _ if fd == DESCRIPTORS - 1 => Name::Socket,
                _ => Name::Pipe,
            };
            Step { call, descriptor: Some(fd as i32), object, size: None, outcome: Outcome::Positive }
        };
        let template = Template {
            program: format!("/bin/p{pid}").into(),
            thread: None,
            steps: steps.iter().map(step).chain([Step::wait("nanosleep")]).collect(),
            duration: None,
            interval: None,
        };
        self.templates.templates.push(Entry::new(template, None));
        Looper { pid, tid, steps, next: 0, has_waited: false, exited: i64::MAX }
    }

    /// The loopers inherit every descriptor. The probe needs to see few of them opened.
    fn set_up(&mut self) {
        if self.is_probed {
            self.by(99, "close", &[FILES], 0, &[]);
        } else {
            for fd in 0..FILES {
                self.by(99, "openat", &[0xffff_ff9c, 0, 2], fd, &[path(&format!("/f{fd}"), fd, "NORMAL")]);
            }
            for fd in FILES..DESCRIPTORS {
                let call = if fd == DESCRIPTORS - 1 { "socketpair" } else { "pipe2" };
                self.by(99, call, &[], 0, &[("FD_PAIR", format!("fd0={fd} fd1={}", fd + 20))]);
            }
        }
        for pid in 100..100 + PROGRAMS {
            let child = [("SEALTRACE_CHILD", format!("pid={pid} tid={pid} flags=11"))];
            self.by(99, "clone", &[0x11], pid as usize, &child[..usize::from(self.is_probed)]);
            self.by(pid, "execve", &[], 0, &[]);
            self.by(pid, "read", &[50], 0, &[]);
        }
    }

    fn go_on(&mut self, looper: &mut Looper) {
        let Some(&(call, mut fd)) = looper.steps.get(looper.next) else {
            (looper.next, looper.has_waited) = (0, true);
            if !self.is_probed {
                self.by(looper.pid, "nanosleep", &[], 0, &[]);
            }
            return;
        };
        if self.random.u8(..25) == 0 {
            fd = self.random.usize(..DESCRIPTORS);
        }
        let lasted =
            if self.is_probed { self.random.i64(0..=(self.millis - looper.exited).clamp(0, 3)) } else { 0 };
        let wait = if std::mem::take(&mut looper.has_waited) { " wait_entered=0 after_wait=35" } else { "" };
        self.log((looper.pid, looper.tid), (lasted, wait), call, &[fd], 8, &[]);
        (looper.next, looper.exited) = (looper.next + 1, self.millis);
    }

    /// Each is the work of a new process, which shows what a file held or was given at that moment.
    fn meddle(&mut self) {
        let (pid, fd) = (1000 + self.serial, self.random.usize(..FILES));
        let (name, other) = (format!("/f{fd}"), format!("/g{}", self.serial));
        let child = [("SEALTRACE_CHILD", format!("pid={pid} tid={pid} flags=11"))];
        self.by(99, "clone", &[0x11], pid as usize, &child[..usize::from(self.is_probed)]);
        self.by(pid, "read", &[50], 0, &[]);
        let any = self.random.usize(..DESCRIPTORS);
        match self.random.u8(..8) {
            0 | 1 => self.by(pid, "ftruncate", &[fd], 0, &[]),
            2 => self.by(pid, "unlink", &[], 0, &[path(&name, fd, "DELETE")]),
            3 => self.by(pid, "rename", &[], 0, &[path(&name, fd, "DELETE"), path(&other, fd, "CREATE")]),
            4 | 5 => self.by(pid, "read", &[any], 8, &[]),
            _ => self.by(pid, "write", &[any], 8, &[]),
        }
    }

    fn by(&mut self, pid: u32, call: &str, args: &[usize], exit: usize, records: &[(&str, String)]) {
        self.log((pid, pid), (0, ""), call, args, exit, records);
    }

    fn log(
        &mut self,
        (pid, tid): (u32, u32),
        (lasted, wait): (i64, &str),
        call: &str,
        args: &[usize],
        exit: usize,
        records: &[(&str, String)],
    ) {
        self.serial += 1;
        self.millis += if self.is_probed { 1 } else { self.random.i64(0..3) };
        let [a0, a1, a2] = std::array::from_fn(|index| args.get(index).copied().unwrap_or(0));
        let (number, ppid) = (syscall_number(X86_64, call).unwrap(), if pid == 99 { 1 } else { 99 });
        let program = if pid < 1000 { pid } else { 99 };
        let body = format!(
            "arch={X86_64:x} syscall={number} success=yes exit={exit} a0={a0:x} a1={a1:x} a2={a2:x} a3=0 items=0 \
             ppid={ppid} pid={pid} auid=0 uid=0 comm=\"p{program}\" exe=\"/bin/p{program}\""
        );
        let mut all = vec![("SYSCALL", body)];
        let began = self.millis - lasted;
        if self.is_probed {
            let [entered, exited] = [began, self.millis].map(|millis| millis * 1_000_000);
            all.push(("SEALTRACE_THREAD", format!("tid={tid} entered={entered} exited={exited}{wait}")));
            all.push(("SEALTRACE_TASK", "inner_pid=1 cgroup_id=1 cgroup=\"/\" mnt_ns=1".into()));
            if matches!(call, "read" | "write" | "ftruncate" | "close") && a0 < DESCRIPTORS {
                all.push(("SEALTRACE_OBJECT", object(a0)));
            }
        }
        let title = ("PROCTITLE", "proctitle=\"p\"".into());
        for (kind, body) in all.iter().chain(records).chain([&title]) {
            let (seconds, millis) = (began / 1000, began % 1000);
            writeln!(self.text, "type={kind} msg=audit({seconds}.{millis:03}:{}): {body}", self.serial)
                .unwrap();
        }
    }
}

fn object(fd: usize) -> String {
    match fd {
        ..FILES => format!("fd={fd} inode={fd} dev=fe:01 mode=0100644 name=\"/f{fd}\""),
        _ if fd == DESCRIPTORS - 1 => {
            format!("fd={fd} inode={fd} dev=00:08 mode=0140777 family=1 style=1 peer=77")
        }
        _ => format!("fd={fd} inode={fd} dev=00:0e mode=010600"),
    }
}

fn path(name: &str, inode: usize, role: &str) -> (&'static str, String) {
    ("PATH", format!("item=0 name=\"{name}\" inode={inode} dev=fe:01 mode=0100644 nametype={role}"))
}
