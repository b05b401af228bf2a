//! The shim's checks of pointers, and whether the lock-down holds.

#![expect(unsafe_code, reason = "these call the shim and the kernel as C would")]

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::{env, ptr};

use sealtrace_calls::{MAX_CALL_BYTES, Refusal, op};

const MAX_FRAME: usize = 5 + MAX_CALL_BYTES;
const ATTEMPT: &str = "SEALTRACE_TEST_ATTEMPT";

unsafe extern "C" {
    static mut sealtrace_exchange: [u8; MAX_CALL_BYTES + MAX_FRAME];
    fn sealtrace_call(op: u8, input: *const u8, length: usize, reply: *mut u8, room: usize) -> usize;
}

#[test]
fn the_shim_touches_only_what_lies_wholly_outside() {
    let input = (&raw mut sealtrace_exchange).cast::<u8>();
    let (reply, mut inside) = (input.wrapping_add(MAX_CALL_BYTES), vec![7; MAX_FRAME]);
    // SAFETY: the shim checks each range before it touches it, which is what is tested.
    let refusal = |input: *const u8, length, reply: *mut u8, room| unsafe {
        (sealtrace_call(op::LOG, input, length, reply, room) > 0).then(|| Refusal::from_code(*reply).unwrap())
    };
    // The core itself gives this one, as it has not started.
    assert_eq!(refusal(input, MAX_CALL_BYTES, reply, MAX_FRAME), Some(Refusal::OutOfOrder));
    for length in [MAX_CALL_BYTES + 1, usize::MAX] {
        assert_eq!(refusal(input, length, reply, MAX_FRAME), Some(Refusal::TooLong));
    }
    let straddling = [input.wrapping_sub(1), reply.wrapping_add(MAX_FRAME - 7)];
    let wrapping = ptr::without_provenance_mut(usize::MAX - 3);
    for bad in [ptr::null_mut(), inside.as_mut_ptr(), straddling[0], straddling[1], wrapping] {
        assert_eq!(refusal(bad, 8, reply, MAX_FRAME), Some(Refusal::BadPointer));
        assert_eq!(refusal(input, 8, bad, MAX_FRAME), None);
    }
    for room in [0, MAX_FRAME - 1, MAX_FRAME + 1, usize::MAX] {
        assert_eq!(refusal(input, 8, reply, room), None);
    }
    assert!(inside.iter().all(|&byte| byte == 7));
}

#[test]
fn a_locked_down_process_ends_at_any_other_system_call() {
    let signal_after = |attempt| {
        let mut child = Command::new(env::current_exe().unwrap());
        child.args(["--exact", "attempt", "--ignored", "--test-threads=1"]).env(ATTEMPT, attempt);
        let status = child.stdin(Stdio::null()).stdout(Stdio::null()).status().unwrap();
        assert!(status.code().is_none_or(|code| code == 42), "{attempt}: {status}");
        status.signal()
    };
    assert_eq!(signal_after("allocate"), None);
    for attempt in ["open", "socket", "fork", "write", "map code", "map a file", "signal", "become dumpable"]
    {
        assert_eq!(signal_after(attempt), Some(libc::SIGSYS), "{attempt}");
    }
}

#[test]
#[ignore = "the child of the test above"]
fn attempt() {
    let Ok(attempt) = env::var(ATTEMPT) else { return };
    // SAFETY: a new mapping, at an address of the kernel's choice, replaces nothing.
    let map = |protection, flags| unsafe { libc::mmap(ptr::null_mut(), 4096, protection, flags, 0, 0) };
    // SAFETY: this process does nothing else, and no call here touches its memory.
    unsafe {
        let own_id = libc::getpid();
        sealtrace_isolated::lock_down().unwrap();
        match attempt.as_str() {
            "allocate" => drop(std::hint::black_box(vec![1_u8; 8 << 20])),
            "open" => _ = libc::open(c"/dev/null".as_ptr(), libc::O_RDONLY),
            "socket" => _ = libc::socket(libc::AF_UNIX, libc::SOCK_STREAM, 0),
            "fork" => _ = libc::fork(),
            "write" => _ = libc::write(2, ptr::null(), 0),
            "map code" => _ = map(libc::PROT_EXEC, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS),
            "map a file" => _ = map(libc::PROT_READ, libc::MAP_PRIVATE),
            "signal" => _ = libc::kill(own_id, 0),
            "become dumpable" => _ = libc::prctl(libc::PR_SET_DUMPABLE, 1),
            _ => libc::_exit(1),
        }
        libc::_exit(42)
    }
}
