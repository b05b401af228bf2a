//! The kernel's audit socket. Each datagram is one message, in the machine's byte order:
//!
//! ```text
//! length (4) | type (2) | flags (2) | sequence (4) | port (4) | payload
//! ```

use std::os::fd::OwnedFd;
use std::time::Duration;

use rustix::io::Errno;
use rustix::net::netlink::{self, SocketAddrNetlink};
use rustix::net::sockopt::{self, Timeout};
use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType};

const HEADER_BYTES: usize = 16;
/// Several times the longest record or rule.
const DATAGRAM_BYTES: usize = 256 << 10;
const REQUEST_FLAG: u16 = 1;
const KERNEL_PORT: u32 = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message<'a> {
    pub kind: u16,
    pub sequence: u32,
    pub payload: &'a [u8],
}

impl<'a> Message<'a> {
    /// The length field is not used: in records, some kernels leave the header out of it.
    pub fn parse(datagram: &'a [u8]) -> Option<Self> {
        let (header, payload) = datagram.split_first_chunk::<HEADER_BYTES>()?;
        Some(Self { kind: u16::from_ne_bytes([header[4], header[5]]), sequence: word(header, 2)?, payload })
    }
}

/// The 32-bit number at `index`, counted in such numbers.
pub fn word(bytes: &[u8], index: usize) -> Option<u32> {
    bytes.as_chunks().0.get(index).copied().map(u32::from_ne_bytes)
}

pub struct Socket {
    socket: OwnedFd,
    datagram: Vec<u8>,
}

impl Socket {
    /// `groups` is a mask of the multicast groups to join. [`Self::receive`] waits at most `patience`.
    pub fn open(groups: u32, buffer_bytes: usize, patience: Duration) -> Result<Self, Errno> {
        let protocol = Some(netlink::AUDIT);
        let socket =
            net::socket_with(AddressFamily::NETLINK, SocketType::RAW, SocketFlags::CLOEXEC, protocol)?;
        // Without CAP_NET_ADMIN, net.core.rmem_max is the most.
        sockopt::set_socket_recv_buffer_size_force(&socket, buffer_bytes)
            .or_else(|_| sockopt::set_socket_recv_buffer_size(&socket, buffer_bytes))?;
        sockopt::set_socket_timeout(&socket, Timeout::Recv, Some(patience))?;
        net::bind(&socket, &SocketAddrNetlink::new(0, groups))?;
        Ok(Self { socket, datagram: vec![0; DATAGRAM_BYTES] })
    }

    /// Sends a request that has no payload, and so cannot change a setting.
    pub fn ask(&self, kind: u16, sequence: u32) -> Result<(), Errno> {
        let length = (HEADER_BYTES as u32).to_ne_bytes();
        let (kind, flags, sequence) =
            (kind.to_ne_bytes(), REQUEST_FLAG.to_ne_bytes(), sequence.to_ne_bytes());
        let request = [&length[..], &kind, &flags, &sequence, &[0; 4]].concat();
        net::sendto(&self.socket, &request, SendFlags::empty(), &SocketAddrNetlink::new(KERNEL_PORT, 0))
            .map(drop)
    }

    pub fn receive(&mut self) -> Result<Message<'_>, Errno> {
        self.receive_with(RecvFlags::empty())
    }

    /// Fails instead of waiting.
    pub fn receive_buffered(&mut self) -> Result<Message<'_>, Errno> {
        self.receive_with(RecvFlags::DONTWAIT)
    }

    /// A privileged process can send to this socket too, but cannot have the kernel's port as its address.
    fn receive_with(&mut self, flags: RecvFlags) -> Result<Message<'_>, Errno> {
        loop {
            let (length, _, sender) = net::recvfrom(&self.socket, &mut self.datagram[..], flags)?;
            let sender = sender.and_then(|sender| SocketAddrNetlink::try_from(sender).ok());
            if sender.is_some_and(|sender| sender.pid() == KERNEL_PORT) {
                return Message::parse(&self.datagram[..length]).ok_or(Errno::BADMSG);
            }
        }
    }
}
