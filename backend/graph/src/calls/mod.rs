//! What each system call does to the graph.

mod descriptors;
mod names;
mod network;
mod objects;
mod programs;
mod transfer;

use sealtrace_events::{Call, Event};

use crate::builder::{Builder, Touched};
use crate::descriptors::Direction::{In, Out};
use crate::facts::{Action, Edge, NodeId};
use crate::process::Process;

const EINPROGRESS: u32 = 115;

/// One call being applied.
pub struct Step<'s, 'e> {
    graph: &'s mut Builder,
    event: &'s Event<'e>,
    call: Call<'e>,
    process: Box<Process>,
    touched: Touched,
    /// Another thread swapped a descriptor during the call, so its object is one of several.
    is_contested: bool,
}

impl<'s, 'e> Step<'s, 'e> {
    fn new(graph: &'s mut Builder, event: &'s Event<'e>, call: Call<'e>, process: Box<Process>) -> Self {
        let touched = Touched { tick: graph.now.tick, ..Touched::default() };
        Self { graph, event, call, process, touched, is_contested: false }
    }

    pub fn run(graph: &'s mut Builder, event: &'s Event<'e>, call: Call<'e>, pid: u32) -> Touched {
        let (process, exited) = match graph.take_departed(pid) {
            Some((process, at)) => (process, Some(at)),
            None => (graph.take_caller(pid, event, &call), None),
        };
        let thread = graph.probed.map(|probed| probed.thread.tid);
        let mut step = Self::new(graph, event, direct_call(event, call), process);
        if thread.is_some() {
            step.process.flows.trust_logging();
            step.follow_container();
        }
        let name = step.call.name.unwrap_or_default();
        if step.call.failed() && !(name == "connect" && step.call.errno() == Some(EINPROGRESS)) {
            step.look_up();
        } else if thread.is_some() {
            step.dispatch_probed(name);
        } else {
            step.dispatch(name);
        }
        let Self { graph, mut process, mut touched, .. } = step;
        touched.process = Some(process.node);
        (process.last, process.last_thread) = (graph.now, thread);
        graph.coverage.exits |= name == "exit_group";
        if let Some(at) = exited {
            graph.keep_departed(process, at);
        } else if name == "exit_group" {
            graph.exit(process);
        } else {
            graph.keep(process);
        }
        touched
    }

    /// A handler gives up, with `None`, where the event lacks a field that it needs.
    fn dispatch(&mut self, name: &str) -> Option<()> {
        match name {
            "read" | "readv" | "pread" | "pread64" | "preadv" | "preadv2" => self.plain_transfer(In),
            "write" | "writev" | "pwrite" | "pwrite64" | "pwritev" | "pwritev2" => self.plain_transfer(Out),
            "recv" | "recvfrom" | "recvmsg" | "recvmmsg" | "recvmmsg_time64" => self.message(In),
            "send" | "sendto" | "sendmsg" | "sendmmsg" => self.message(Out),
            "copy_file_range" | "splice" => self.copy(0, 2),
            "sendfile" | "sendfile64" => self.copy(1, 0),
            "tee" => self.copy(0, 1),
            "vmsplice" => self.vmsplice(),
            "mmap" | "mmap2" => self.map(),
            "finit_module" => self.transfer(self.call.int(0)?, In),
            "ioctl" => self.ioctl(),

            "close" => self.close(),
            "close_range" => self.close_range(),
            "dup" | "dup2" => self.duplicate(false),
            "dup3" => self.duplicate(self.has_cloexec(2)),
            "fcntl" | "fcntl64" => self.fcntl(),
            "pipe" => self.pipe(false),
            "pipe2" => self.pipe(self.has_cloexec(1)),
            "memfd_create" => self.memory_file(),
            "unshare" => self.unshare(),

            "open" | "openat" | "openat2" | "creat" | "open_by_handle_at" => self.open(name),
            "mkdir" | "mkdirat" | "mknod" | "mknodat" | "symlink" | "symlinkat" => self.make(),
            "link" | "linkat" => self.link(),
            "rename" | "renameat" | "renameat2" => self.rename(),
            "unlink" | "unlinkat" | "rmdir" => self.unlink(),
            "truncate" | "truncate64" | "ftruncate" | "ftruncate64" => self.truncate(name),
            "chmod" | "fchmodat" | "fchmodat2" => self.change_by_name(Action::Chmod),
            "fchmod" => self.change_by_descriptor(Action::Chmod),
            "chown" | "chown32" | "lchown" | "lchown32" | "fchownat" | "setxattr" | "lsetxattr"
            | "removexattr" | "lremovexattr" | "utime" | "utimes" | "utimensat" | "futimesat" => {
                self.change_by_name(Action::Change)
            }
            "fchown" | "fchown32" | "fsetxattr" | "fremovexattr" => self.change_by_descriptor(Action::Change),

            "socket" => self.socket(),
            "socketpair" => self.socket_pair(),
            "bind" => self.bind(),
            "connect" => self.connect(),
            "accept" => self.accept(false),
            "accept4" => self.accept(self.has_cloexec(3)),

            "execve" | "execveat" => self.exec(),
            "fork" | "vfork" | "clone" | "clone3" => self.fork(name),
            "kill" => self.signal(1),
            "tgkill" => self.signal(2),
            "ptrace" => self.ptrace(),
            "process_vm_readv" => self.reach_into(0, In),
            "process_vm_writev" => self.reach_into(0, Out),
            "io_uring_setup" | "io_uring_enter" => {
                self.graph.coverage.io_uring = true;
                Some(())
            }
            _ => self.look_up(),
        }
    }

    /// Notes that the event is about this node.
    fn touch(&mut self, node: NodeId) {
        match &mut self.touched.objects {
            [first @ None, _] => *first = Some(node),
            [Some(first), second @ None] if *first != node => *second = Some(node),
            _ => {}
        }
    }

    /// The caller acted on a node, once.
    fn act_on(&mut self, node: NodeId, action: Action) {
        self.touch(node);
        let edge = Edge::observed(self.process.node, node, action, self.graph.now);
        self.graph.facts.edges.push(edge);
    }

    /// The descriptor or pid that the call returned.
    fn returned(&self) -> Option<i32> {
        self.call.exit?.try_into().ok()
    }
}

/// Older 32-bit, PowerPC and s390 programs make every socket call through `socketcall`.
fn direct_call<'e>(event: &Event<'e>, call: Call<'e>) -> Call<'e> {
    if call.name != Some("socketcall") {
        return call;
    }
    let name = match call.int(0) {
        Some(1) => "socket",
        Some(2) => "bind",
        Some(3) => "connect",
        Some(5) => "accept",
        Some(8) => "socketpair",
        Some(9 | 11 | 16 | 20) => "sendto",
        Some(10 | 12 | 17 | 19) => "recvfrom",
        Some(18) => "accept4",
        _ => return call,
    };
    let args = ["a0", "a1", "a2", "a3"].map(|key| event.record("SOCKETCALL")?.value(key)?.hex());
    Call { name: Some(name), args, ..call }
}
