//! A socket to QEMU, read with a deadline.

use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketAddrUnix, SocketFlags, SocketType};

/// QEMU flushes the guest's disks at each stop, so an answer can take as long as a slow disk does.
pub const ANSWER_PATIENCE: Duration = Duration::from_secs(60);
/// `connect` waits while QEMU's queue of one is full.
const CONNECT_PATIENCE: Duration = Duration::from_secs(5);
const MOST_UNREAD_BYTES: usize = 16 << 20;

pub struct Line {
    socket: UnixStream,
    pub unread: Vec<u8>,
}

impl Line {
    /// It exists before it is connected, so that a guardian can be given it first.
    pub fn new() -> io::Result<Self> {
        let socket = net::socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
        set_socket_timeout(&socket, Timeout::Send, Some(CONNECT_PATIENCE))?;
        Ok(UnixStream::from(socket).into())
    }

    pub fn connect(&self, path: &Path) -> io::Result<()> {
        let address = SocketAddrUnix::new(path)?;
        Ok(retry_on_intr(|| net::connect(&self.socket, &address))?)
    }

    pub fn send(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            bytes = &bytes[retry_on_intr(|| net::send(&self.socket, bytes, SendFlags::NOSIGNAL))?..];
        }
        Ok(())
    }

    /// Adds to `unread`. False if nothing came by the deadline.
    pub fn receive(&mut self, deadline: Instant) -> io::Result<bool> {
        if self.unread.len() > MOST_UNREAD_BYTES {
            return Err(io::Error::new(ErrorKind::InvalidData, "its answer has no end"));
        }
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            let left = Timespec::try_from(left).map_err(io::Error::other)?;
            match poll(&mut [PollFd::new(&self.socket, PollFlags::IN)], Some(&left)) {
                Ok(0) => return Ok(false),
                Ok(_) => break,
                Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
        }
        let mut bytes = [0; 4096];
        match retry_on_intr(|| net::recv(&self.socket, &mut bytes, RecvFlags::empty()))? {
            (0, _) => Err(io::Error::new(ErrorKind::UnexpectedEof, "it was closed")),
            (length, _) => {
                self.unread.extend_from_slice(&bytes[..length]);
                Ok(true)
            }
        }
    }
}

impl From<UnixStream> for Line {
    fn from(socket: UnixStream) -> Self {
        Self { socket, unread: Vec::new() }
    }
}

impl AsFd for Line {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

pub fn no_answer() -> io::Error {
    io::Error::new(ErrorKind::TimedOut, "it does not answer")
}

pub fn nonsense(what: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("it sent {what}"))
}
