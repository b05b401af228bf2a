//! System call tables, under the kernel's names. The `syscalls` crate generates them from its sources.

use super::arch::{AARCH64, ARM, ARMEB, I386, PPC, PPC64, PPC64LE, RISCV64, S390, S390X, X86_64};

/// The x32 ABI is logged as x86_64, with this bit set in the call's number.
const X32: u32 = 0x4000_0000;

/// x32 has its own entry, from 512 on, for each call whose arguments hold pointers or longs.
#[rustfmt::skip]
const X32_CALLS: [&str; 36] = [
    "rt_sigaction", "rt_sigreturn", "ioctl", "readv", "writev", "recvfrom", "sendmsg", "recvmsg", "execve",
    "ptrace", "rt_sigpending", "rt_sigtimedwait", "rt_sigqueueinfo", "sigaltstack", "timer_create",
    "mq_notify", "kexec_load", "waitid", "set_robust_list", "get_robust_list", "vmsplice", "move_pages",
    "preadv", "pwritev", "rt_tgsigqueueinfo", "recvmmsg", "sendmmsg", "process_vm_readv",
    "process_vm_writev", "setsockopt", "getsockopt", "io_setup", "io_submit", "execveat", "preadv2",
    "pwritev2",
];

/// auditd's spellings, with the kernel's. They are tried where an architecture has no call of that name.
const SPELLINGS: [(&str, &str); 15] = [
    ("pread", "pread64"),
    ("pwrite", "pwrite64"),
    ("getdents", "getdents64"),
    ("newfstat", "fstat"),
    ("fstatat", "newfstatat"),
    ("fstatat64", "newfstatat"),
    ("llseek", "_llseek"),
    ("newselect", "_newselect"),
    ("sysctl", "_sysctl"),
    ("timerfd", "timerfd_create"),
    ("perf_counter_open", "perf_event_open"),
    ("sys_kexec_load", "kexec_load"),
    ("sched_rr_get_interval64", "sched_rr_get_interval_time64"),
    ("fadvise64_64", "arm_fadvise64_64"),
    ("sync_file_range", "arm_sync_file_range"),
];

/// Above every number that a table has.
const TABLE_END: u32 = 1024;

#[inline]
pub fn syscall_name(arch: u32, number: u32) -> Option<&'static str> {
    macro_rules! from_table {
        ($table:ident) => {
            syscalls::$table::Sysno::new(number as usize).map(|call| call.name())
        };
    }
    match (arch, number) {
        (X86_64, X32..) => x32_name(number - X32),
        (X86_64, _) => from_table!(x86_64),
        // The crate spells these two as `r#break` and `fstatat`.
        (I386 | PPC | PPC64 | PPC64LE, 17) => Some("break"),
        (AARCH64, 79) => Some("newfstatat"),
        (I386, _) => from_table!(x86),
        (AARCH64, _) => from_table!(aarch64),
        (ARM | ARMEB, _) => from_table!(arm),
        (PPC, _) => from_table!(powerpc),
        (PPC64 | PPC64LE, _) => from_table!(powerpc64),
        (S390, _) => s390_name(number).or_else(|| from_table!(s390x)),
        (S390X, _) => from_table!(s390x),
        (RISCV64, _) => from_table!(riscv64),
        _ => None,
    }
}

/// The inverse of [`syscall_name`], which also knows auditd's spellings.
pub fn syscall_number(arch: u32, name: &str) -> Option<u32> {
    let find = |name| (0..TABLE_END).find(|&number| syscall_name(arch, number) == Some(name));
    find(name).or_else(|| find(SPELLINGS.iter().find(|(theirs, _)| *theirs == name)?.1))
}

/// How auditd and Auditbeat spell a call that `syscall_name` gave, which is how their users search for it.
pub fn logged_syscall_name(arch: u32, name: &str) -> &str {
    match (arch, name) {
        (I386 | ARM | ARMEB, _) => name,
        (_, "pread64") => "pread",
        (_, "pwrite64") => "pwrite",
        _ => name,
    }
}

fn x32_name(number: u32) -> Option<&'static str> {
    match number.checked_sub(512) {
        Some(own) => X32_CALLS.get(own as usize).copied(),
        None => syscall_name(X86_64, number),
    }
}

/// Where the 31-bit table differs from s390x's, as 32-bit x86's does from a 64-bit one.
fn s390_name(number: u32) -> Option<&'static str> {
    match number {
        264 => Some("fadvise64_64"),
        293 => Some("fstatat64"),
        223 => Some("sendfile64"),
        13 | 16 | 23..=25 | 46 | 47 | 49 | 50 | 70 | 71 | 76 | 80 | 81 | 95 | 101 | 138..=140 | 142 => {
            syscall_name(I386, number)
        }
        164 | 165 | 170 | 171 | 182 | 191..=216 | 221 | 403..=423 => syscall_name(I386, number),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_architecture_has_its_own_numbers() {
        for (arch, execve, openat) in [
            (X86_64, 59, 257),
            (I386, 11, 295),
            (AARCH64, 221, 56),
            (ARM, 11, 322),
            (PPC, 11, 286),
            (PPC64LE, 11, 286),
            (S390, 11, 288),
            (S390X, 11, 288),
            (RISCV64, 221, 56),
        ] {
            assert_eq!(syscall_name(arch, execve), Some("execve"));
            assert_eq!(syscall_number(arch, "openat"), Some(openat));
            assert_eq!(syscall_name(arch, 437), Some("openat2"));
        }
        assert_eq!(syscall_name(0, 59), None);
    }

    #[test]
    fn auditds_spellings_lead_to_the_kernels() {
        for (arch, theirs, ours) in [
            (X86_64, "pread", "pread64"),
            (X86_64, "getdents", "getdents"),
            (AARCH64, "getdents", "getdents64"),
            (AARCH64, "newfstatat", "newfstatat"),
            (S390, "chown32", "chown32"),
        ] {
            assert_eq!(syscall_name(arch, syscall_number(arch, theirs).unwrap()), Some(ours));
        }
    }

    #[test]
    fn x32_does_not_hide_a_call() {
        assert_eq!(syscall_name(X86_64, X32 + 520), Some("execve"));
        assert_eq!(syscall_name(X86_64, X32 + 1), Some("write"));
        assert_eq!(syscall_name(X86_64, u32::MAX), None);
    }
}
