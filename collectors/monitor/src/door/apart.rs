//! Threads with a table of descriptors of their own.
//!
//! Closing a client's descriptor can wait for a file system that not even SIGKILL gets a thread away from. If
//! that thread shared the broker's table, a dead broker would keep its hooks, its lock and every socket.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, io, ptr, thread};

use super::SMALL_STACK;

/// Does `work` where only the descriptors in `kept` exist, and waits for it.
///
/// # Safety
/// `work` must use no other descriptor that is open now, close none that is, and let none that it opens escape.
pub unsafe fn run(kept: &[RawFd], work: impl FnOnce() + Send) -> io::Result<()> {
    thread::scope(|scope| {
        let apart = || {
            // SAFETY: as the caller promised.
            unsafe { keep_only(kept) };
            work();
        };
        thread::Builder::new()
            .name("client".into())
            .stack_size(SMALL_STACK)
            .spawn_scoped(scope, apart)
            .map(drop)
    })
}

/// Whether descriptors wait unread in the socket, to be closed with it.
pub fn carries_descriptors(socket: &UnixStream) -> bool {
    let details = fs::read_to_string(format!("/proc/self/fdinfo/{}", socket.as_raw_fd()));
    !details.is_ok_and(|details| details.lines().any(|line| line == "scm_fds: 0"))
}

/// For a socket that is shut down. Its last copy goes with an ending thread, for which no `SO_LINGER` counts.
pub fn close(socket: UnixStream) {
    if !carries_descriptors(&socket) {
        return;
    }
    let ((has_copy, copied), (is_last, last)) = (mpsc::channel(), mpsc::channel::<()>());
    let number = socket.as_raw_fd();
    let _ = thread::Builder::new().name("closer".into()).stack_size(SMALL_STACK).spawn(move || {
        // SAFETY: this thread uses no descriptor at all.
        unsafe { keep_only(&[number]) };
        let _ = has_copy.send(rustix::thread::gettid().as_raw_nonzero());
        let _ = last.recv();
    });
    let Ok(tid) = copied.recv() else { return };
    drop((socket, is_last));
    // Or a client could leave any number of threads hanging.
    let mut pause = Duration::from_micros(100);
    while Path::new(&format!("/proc/self/task/{tid}")).exists() {
        thread::sleep(pause);
        pause = Duration::from_secs(1).min(2 * pause);
    }
}

/// Standard error stays too. Where the kernel refuses, the thread goes on with the shared table.
///
/// # Safety
/// As for [`run`], for the rest of the thread's life.
unsafe fn keep_only(kept: &[RawFd]) {
    // A signal's handler writes to one of the broker's descriptors.
    let mut signals = MaybeUninit::uninit();
    // SAFETY: the first call fills the set that the second reads.
    unsafe {
        libc::sigfillset(signals.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_BLOCK, signals.as_ptr(), ptr::null_mut());
    }
    let mut kept: Vec<i64> = kept.iter().chain(&[libc::STDERR_FILENO]).map(|&number| number.into()).collect();
    kept.extend([-1, i64::from(u32::MAX) + 1]);
    kept.sort_unstable();
    // From the top, which spares the kernel copying those.
    for pair in kept.windows(2).rev().filter(|pair| pair[1] - pair[0] > 1) {
        // SAFETY: the flag has it close only this thread's copies.
        if unsafe {
            libc::syscall(libc::SYS_close_range, pair[0] + 1, pair[1] - 1, libc::CLOSE_RANGE_UNSHARE)
        } != 0
        {
            return;
        }
    }
}
