//! Frames on a socket, and the descriptors that come with them.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::io::retry_on_intr;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, ReturnFlags, recvmsg};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};

use super::{MAX_DESCRIPTORS, Malformed, Wire, decode};

const HEADER: usize = size_of::<u32>();
const LEAST_ROOM: usize = 4096;
const CONTROL_SPACE: usize = rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS));

/// Appends a message as one frame.
pub fn frame(message: &impl Wire, out: &mut Vec<u8>) {
    let start = out.len();
    out.extend_from_slice(&[0; HEADER]);
    message.put(out);
    let length = u32::try_from(out.len() - start - HEADER).unwrap_or(u32::MAX);
    out[start..start + HEADER].copy_from_slice(&length.to_le_bytes());
}

/// Sends one message on a blocking socket. The descriptors go with its first byte.
pub fn send(socket: impl AsFd, message: &impl Wire, files: &[BorrowedFd<'_>]) -> io::Result<()> {
    let mut bytes = Vec::new();
    frame(message, &mut bytes);
    let mut space = [MaybeUninit::uninit(); CONTROL_SPACE];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !files.is_empty() && !control.push(SendAncillaryMessage::ScmRights(files)) {
        return Err(too_many_descriptors());
    }
    let mut rest = bytes.as_slice();
    while !rest.is_empty() {
        let parts = [IoSlice::new(rest)];
        let sent = retry_on_intr(|| sendmsg(&socket, &parts, &mut control, SendFlags::NOSIGNAL))?;
        rest = &rest[sent..];
        control.clear();
    }
    Ok(())
}

fn too_many_descriptors() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "too many descriptors came with a message")
}

/// Gathers frames from a socket. If each `fill` is followed by `take` until that gives nothing, it
/// holds at most about twice its limit.
#[derive(Debug)]
pub struct Inbox {
    bytes: Vec<u8>,
    start: usize,
    end: usize,
    limit: usize,
    descriptors: Vec<OwnedFd>,
}

impl Inbox {
    /// `limit` is the longest frame to accept: `MAX_REQUEST` or `MAX_REPLY`.
    pub fn new(limit: usize) -> Self {
        Self { bytes: Vec::new(), start: 0, end: 0, limit, descriptors: Vec::new() }
    }

    /// Reads once, and blocks if the socket does. 0 means that the peer has closed it.
    pub fn fill(&mut self, socket: impl AsFd) -> io::Result<usize> {
        if self.start > 0 {
            self.bytes.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.bytes.len() - self.end < LEAST_ROOM {
            self.bytes.resize((2 * self.bytes.len()).max(2 * LEAST_ROOM).max(self.limit / 64), 0);
        }
        let mut space = [MaybeUninit::uninit(); CONTROL_SPACE];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let mut room = [IoSliceMut::new(&mut self.bytes[self.end..])];
        let got = recvmsg(socket, &mut room, &mut control, RecvFlags::CMSG_CLOEXEC)?;
        self.end += got.bytes;
        for message in control.drain() {
            if let RecvAncillaryMessage::ScmRights(descriptors) = message {
                self.descriptors.extend(descriptors);
            }
        }
        if got.flags.contains(ReturnFlags::CTRUNC) || self.descriptors.len() > MAX_DESCRIPTORS {
            return Err(too_many_descriptors());
        }
        Ok(got.bytes)
    }

    /// The next message, if all of it has come.
    pub fn take<T: Wire>(&mut self) -> Result<Option<T>, Malformed> {
        let mut pending = &self.bytes[self.start..self.end];
        let Ok(length) = usize::take(&mut pending) else { return Ok(None) };
        if length > self.limit {
            return Err(Malformed::Because("it is longer than the limit"));
        }
        let Some(body) = pending.get(..length) else { return Ok(None) };
        self.start += HEADER + length;
        decode(body).map(Some)
    }

    /// The descriptors that have come so far, in order.
    pub fn descriptors(&mut self) -> Vec<OwnedFd> {
        std::mem::take(&mut self.descriptors)
    }
}
