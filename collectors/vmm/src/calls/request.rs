//! What a thread has asked for, from the registers that it entered the kernel with.

use std::sync::LazyLock;

use sealtrace_events::vocabulary::{arch_number, syscall_name};
use sealtrace_probe::shared::{Kind, MAKES, Plan, Use, X32_BIT, plan_named, socket_operation};

use crate::kernel::{PtRegs, TaskRef, View};
use crate::memory::Result;

/// Stands for an argument in memory that is not paged in. It is no descriptor's number.
pub const UNREADABLE: i32 = i32::MIN;

static ARCHES: LazyLock<[u32; 2]> =
    LazyLock::new(|| ["x86_64", "i386"].map(|name| arch_number(name).expect("the vocabulary has it")));

#[derive(Clone, Debug)]
pub struct Request {
    pub is_compat: bool,
    pub number: u32,
    pub name: &'static str,
    pub registers: [u64; 6],
    /// The same as `name` and `registers`, but for the calls that keep them in memory.
    pub operation: &'static str,
    pub args: [u64; 6],
    pub plan: Plan,
}

impl Request {
    /// `None` for a call that the probe would not log.
    pub fn of(view: &View<'_>, task: TaskRef, saved: &PtRegs) -> Result<Option<Self>> {
        let is_compat = view.is_compat_call(task)?;
        let registers = if is_compat { saved.compat_arguments() } else { saved.arguments() };
        let in_memory = |address| view.user(task).and_then(|user| user.u32(address)).ok();
        Ok(Self::decode(is_compat, saved.orig_ax as u32, registers, &in_memory))
    }

    /// Every end of a process is logged as this call.
    pub fn exit(status: u32) -> Self {
        const EXIT_GROUP: u32 = 231;
        let registers = [status >> 8 & 0xff, status & 0x7f, 0, 0, 0, 0].map(u64::from);
        let (name, plan) = ("exit_group", Plan::of(Kind::Exit));
        Self { is_compat: false, number: EXIT_GROUP, name, registers, operation: name, args: registers, plan }
    }

    fn decode(
        is_compat: bool,
        number: u32,
        registers: [u64; 6],
        in_memory: &dyn Fn(u64) -> Option<u32>,
    ) -> Option<Self> {
        const F_DUPFD: u32 = 0;
        const F_SETFD: u32 = 2;
        const F_DUPFD_CLOEXEC: u32 = 1030;
        const TIOCSTI: u32 = 0x5412;
        const FIONCLEX: u32 = 0x5450;
        const FIOCLEX: u32 = 0x5451;
        const FICLONE: u32 = 0x4004_9409;
        const FICLONERANGE: u32 = 0x4020_940d;
        const MAP_ANONYMOUS: u64 = 0x20;
        const BPF_PROG_LOAD: u32 = 5;

        let name = syscall_name(ARCHES[usize::from(is_compat)], number)?;
        let word = |address: u64| in_memory(address).unwrap_or(UNREADABLE.cast_unsigned()).into();
        let packed = |address: u64| std::array::from_fn(|index| word(address.wrapping_add(4 * index as u64)));
        let (mut operation, mut args, mut plan) = (name, registers, plan_named(name, is_compat));
        match (plan.kind, registers[1] as u32) {
            (Kind::SocketCall, _) => {
                (operation, plan) = socket_operation(registers[0] as usize);
                args = packed(registers[1]);
            }
            (Kind::OldMap, _) => (plan.kind, args) = (Kind::Map, packed(registers[0])),
            (Kind::Fcntl, F_DUPFD | F_DUPFD_CLOEXEC) => plan = plan.with(MAKES),
            (Kind::Ioctl, FICLONE) => plan = plan.descriptor(2, Use::Read),
            (Kind::Ioctl, FICLONERANGE) => {
                (plan, args[2]) = (plan.descriptor(2, Use::Read), word(registers[2]))
            }
            (Kind::Fcntl, F_SETFD) | (Kind::Ioctl, TIOCSTI | FIONCLEX | FIOCLEX) => {}
            (Kind::Bpf, _) if registers[0] as u32 == BPF_PROG_LOAD => {}
            (Kind::None | Kind::Wait | Kind::Futex | Kind::Exit, _) => return None,
            (Kind::Fcntl | Kind::Ioctl | Kind::Bpf, _) => return None,
            _ => {}
        }
        let is_anonymous = plan.kind == Kind::Map && args[3] & MAP_ANONYMOUS != 0;
        (!is_anonymous).then_some(Self { is_compat, number, name, registers, operation, args, plan })
    }

    pub fn arch(&self) -> u32 {
        ARCHES[usize::from(self.is_compat)]
    }

    /// Its number is in memory that was not paged in.
    pub fn lacks_descriptor(&self) -> bool {
        self.plan.descriptors(&self.args).any(|number| number == UNREADABLE)
    }

    pub fn is_x32(&self) -> bool {
        self.number & X32_BIT != 0
    }

    /// Whether its pointers take four bytes.
    pub fn is_narrow(&self) -> bool {
        self.is_compat || self.is_x32()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (self.is_compat, self.number, self.registers) == (other.is_compat, other.number, other.registers)
    }

    /// Whether a reader can have its data before it returns.
    pub fn writes(&self) -> bool {
        (self.plan.writes() && self.plan.kind != Kind::Address) || matches!(self.name, "tee" | "vmsplice")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Memory holds 100 + its address.
    fn decode(is_compat: bool, number: u32, registers: [u64; 6]) -> Option<Request> {
        Request::decode(is_compat, number, registers, &|address| (address < 64).then(|| 100 + address as u32))
    }

    fn descriptors(request: &Request) -> Vec<i32> {
        request.plan.descriptors(&request.args).collect()
    }

    #[test]
    fn a_number_means_what_its_entry_says() {
        let name = |is_compat, number| decode(is_compat, number, [0; 6]).map(|request| request.name);
        assert_eq!(name(false, 3), Some("close"));
        assert_eq!(name(true, 3), Some("read"));
        assert_eq!(name(false, X32_BIT | 516), Some("writev"));
        assert_eq!([name(false, 39), name(false, u32::MAX), name(true, 99_999)], [None; 3]);
    }

    #[test]
    fn arguments_in_memory_are_fetched() {
        let sendto = decode(true, 102, [11, 8, 0, 0, 0, 0]).unwrap();
        assert_eq!((sendto.operation, descriptors(&sendto), sendto.writes()), ("sendto", vec![108], true));
        let reflink = decode(false, 16, [4, 0x4020_940d, 16, 0, 0, 0]).unwrap();
        assert_eq!(descriptors(&reflink), [4, 116]);
        let paged_out = decode(true, 90, [1000, 0, 0, 0, 0, 0]).unwrap();
        assert!(paged_out.lacks_descriptor() && !reflink.lacks_descriptor());
    }

    #[test]
    fn what_touches_no_file_is_left_out() {
        assert!(decode(false, 9, [0, 4096, 3, 0x22, 0, 0]).is_none());
        assert!(decode(false, 9, [0, 4096, 3, 0x02, 0, 0]).is_some());
        assert!(decode(false, 16, [1, 0x5401, 0, 0, 0, 0]).is_none());
    }
}
