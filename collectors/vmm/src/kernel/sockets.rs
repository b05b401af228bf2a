//! A socket's addresses, each as a `struct sockaddr`.

use sealtrace_events::probe::Socket;

use super::View;
use crate::memory::Result;

const UNIX: u16 = 1;
const INET: u16 = 2;
const INET6: u16 = 10;
const LONGEST_ADDRESS: u32 = 128;

impl View<'_> {
    pub(super) fn socket(&self, inode: u64) -> Result<Socket> {
        let layout = self.layout;
        let outer = inode.wrapping_sub(layout.socket_inode);
        let mut socket = Socket { style: self.short(outer, layout.socket_style)?, ..Socket::default() };
        let state = self.word(outer, layout.socket_state)?;
        if state == 0 {
            return Ok(socket);
        }
        socket.family = self.short(state, layout.family)?;
        let (local, remote) = match socket.family {
            UNIX => return self.with_unix_ends(socket, state),
            INET => (Some(layout.local_four), Some(layout.remote_four)),
            INET6 => (layout.local_six, layout.remote_six),
            _ => return Ok(socket),
        };
        let address = |port, host| self.inet_address(socket.family, port, state, host);
        let local = address(self.short(state, layout.local_port)?.to_be_bytes(), local)?;
        let remote = address(self.array(state, layout.remote_port)?, remote)?;
        Ok(Socket { local, remote, ..socket })
    }

    /// Without a port, the socket has no such address yet.
    fn inet_address(&self, family: u16, port: [u8; 2], state: u64, host: Option<u64>) -> Result<Vec<u8>> {
        let Some(host) = host.filter(|_| port != [0, 0]) else { return Ok(Vec::new()) };
        let start = [family.to_le_bytes(), port].concat();
        Ok(match family {
            INET => [&start[..], &self.array::<4>(state, host)?, &[0; 8]].concat(),
            _ => [&start[..], &[0; 4], &self.array::<16>(state, host)?, &[0; 4]].concat(),
        })
    }

    fn with_unix_ends(&self, socket: Socket, state: u64) -> Result<Socket> {
        let layout = self.layout;
        let peer = self.word(state, layout.unix_peer)?;
        // The far end has no inode before it is accepted, nor after it is closed.
        let far_end = self.word_if(peer, layout.state_socket)?;
        Ok(Socket {
            local: self.unix_address(state)?,
            remote: self.unix_address(peer)?,
            peer: self.word_if(far_end, layout.socket_inode + layout.inode_number)?,
            ..socket
        })
    }

    fn unix_address(&self, state: u64) -> Result<Vec<u8>> {
        let address = self.word_if(state, self.layout.unix_address)?;
        if address == 0 {
            return Ok(Vec::new());
        }
        let length = self.int(address, self.layout.address_length)?.min(LONGEST_ADDRESS);
        self.bytes(address.wrapping_add(self.layout.address_name), length as usize)
    }
}
