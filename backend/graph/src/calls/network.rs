//! Calls on sockets.

use std::sync::Arc;

use sealtrace_events::{SocketAddress, join_path};

use super::Step;
use crate::descriptors::{Descriptor, Direction, Socket, Target};
use crate::facts::Action;

const AF_UNIX: i32 = 1;
const AF_NETLINK: i32 = 16;

impl Step<'_, '_> {
    fn new_socket(&self, datagram: bool) -> Socket {
        Socket { node: self.graph.new_id("socket"), datagram, remote: None, local: None }
    }

    fn is_datagram(&self) -> bool {
        const STREAM: i32 = 1;
        const SEQPACKET: i32 = 5;
        self.call.int(1).is_some_and(|kind| !matches!(kind & 0xf, STREAM | SEQPACKET))
    }

    /// The event's address, with a relative Unix path made absolute.
    pub(super) fn address(&self) -> Option<SocketAddress> {
        Some(match self.event.socket_address()? {
            SocketAddress::Unix(name) if name.first().is_some_and(|&first| first != 0) => {
                let absolute = join_path(self.event.working_directory().as_deref(), &name).map(Vec::from);
                SocketAddress::Unix(absolute.unwrap_or(name))
            }
            other => other,
        })
    }

    /// The socket behind the first argument. Many rule sets log `connect` but neither `socket` nor `close`,
    /// so what the table holds may be stale: then this is a new socket.
    fn unconnected_socket(&self) -> (Socket, bool) {
        match self.call.int(0).and_then(|number| self.known_descriptor(number)) {
            Some(Descriptor { target: Target::Socket(socket), close_on_exec, .. })
                if socket.remote.is_none() =>
            {
                (socket.clone(), *close_on_exec)
            }
            Some(Descriptor { target: Target::Socket(socket), close_on_exec, .. }) => {
                (self.new_socket(socket.datagram), *close_on_exec)
            }
            _ => (self.new_socket(false), false),
        }
    }

    pub(super) fn socket(&mut self) -> Option<()> {
        let mut socket = self.new_socket(self.is_datagram());
        let family = self.call.int(0)?;
        socket.remote =
            (family == AF_NETLINK).then(|| SocketAddress::Other { family: 16 }.to_string().into());
        self.graph.announce_socket(&socket, (family == AF_UNIX).then_some("local"));
        // Nothing can flow until it has a peer.
        self.install(
            self.returned(),
            self.new_descriptor(Target::Socket(socket), false, false, self.has_cloexec(1)),
        );
        Some(())
    }

    pub(super) fn socket_pair(&mut self) -> Option<()> {
        let numbers = self.descriptor_pair()?;
        let socket = self.new_socket(self.is_datagram());
        self.graph.announce_socket(&socket, Some("pair"));
        let descriptor = self.new_descriptor(Target::Socket(socket), true, true, self.has_cloexec(1));
        for number in numbers {
            self.install(Some(number), descriptor.clone());
        }
        Some(())
    }

    pub(super) fn bind(&mut self) -> Option<()> {
        let address = self.address().filter(|address| !matches!(address, SocketAddress::Other { .. }))?;
        let local: Arc<str> = address.to_string().into();
        let (mut socket, close_on_exec) = self.unconnected_socket();
        socket.local = Some(local.clone());
        self.graph.announce_socket(&socket, Some("bound"));
        self.graph.listeners.bind(local, &socket);
        let receives = socket.datagram;
        self.install(
            self.call.int(0),
            self.new_descriptor(Target::Socket(socket), receives, false, close_on_exec),
        );
        Some(())
    }

    pub(super) fn connect(&mut self) -> Option<()> {
        self.graph.coverage.network = true;
        // Connecting to family 0 only dissolves a datagram socket's association.
        let address = self.address().filter(|address| *address != SocketAddress::Other { family: 0 })?;
        let (mut socket, close_on_exec) = self.unconnected_socket();
        let (began, now) = (self.graph.call_began(&self.process).tick, self.graph.now.tick);
        let listener = self.graph.listeners.reached_by(&address);
        let variety = if listener.is_some() { "local" } else { "connected" };
        // Such clients share their server's node, and only send: to be answered, one needs a name of its own.
        let only_sends = matches!(address, SocketAddress::Unix(_))
            && socket.local.is_none()
            && listener.as_ref().is_some_and(|listener| listener.datagram);
        match listener {
            Some(listener) if listener.datagram => socket.node = listener.node,
            Some(listener) => socket.node = listener.connect(socket.node, began, now),
            None => {}
        }
        socket.remote = Some(address.to_string().into());
        self.graph.announce_socket(&socket, Some(variety));
        self.act_on(socket.node, Action::Connect);
        self.install(
            self.call.int(0),
            self.new_descriptor(Target::Socket(socket), !only_sends, true, close_on_exec),
        );
        Some(())
    }

    pub(super) fn accept(&mut self, close_on_exec: bool) -> Option<()> {
        self.graph.coverage.network = true;
        let peer = self.address();
        let mut socket = self.new_socket(false);
        if let Some(Descriptor { target: Target::Socket(listening), .. }) =
            self.known_descriptor(self.call.int(0)?)
        {
            socket.local = listening.local.clone();
        }
        let own = socket.node;
        if let Some(local) = &socket.local
            && peer.as_ref().is_none_or(|peer| is_on_this_host(peer, local))
            && let Some(listener) = self.graph.listeners.bound_to(local)
        {
            socket.node = listener.accept(own, self.graph.now.tick);
        }
        socket.remote = match peer {
            Some(SocketAddress::Unix(name)) if name.is_empty() => socket.local.clone(),
            peer => peer.map(|peer| peer.to_string().into()),
        };
        if socket.node == own {
            self.graph.announce_socket(&socket, Some("accepted"));
        }
        self.install(self.returned(), self.new_descriptor(Target::Socket(socket), true, true, close_on_exec));
        Some(())
    }

    /// An unconnected socket names a peer with each message. Each peer is a node, so that one's data does
    /// not seem to reach another.
    pub(super) fn message(&mut self, direction: Direction) -> Option<()> {
        let number = self.call.int(0)?;
        let address = self.address().filter(|address| *address != SocketAddress::Unix(Vec::new()));
        let Some(address) = address.filter(|_| self.call.exit != Some(0)) else {
            return self.counted_transfer(number, direction);
        };
        let remote: Arc<str> = address.to_string().into();
        let own = match self.known_descriptor(number) {
            Some(Descriptor { target: Target::Socket(socket), .. }) => socket.clone(),
            _ => Socket { node: self.process.node, ..self.new_socket(true) },
        };
        let from_this_host = direction == Direction::In
            && own.local.as_ref().is_some_and(|local| is_on_this_host(&address, local));
        if from_this_host && let Some(node) = self.graph.claim_early_reply(&address, &own) {
            self.flow_through(Socket { node, ..own.clone() }, direction);
        }
        if own.remote.as_ref() == Some(&remote) || from_this_host {
            return self.transfer(number, direction);
        }
        let mut peer =
            Socket { node: own.node.derive("peer", &[remote.as_bytes()]), remote: Some(remote), ..own };
        match self.graph.listeners.reached_by(&address).filter(|listener| listener.datagram) {
            Some(listener) if direction == Direction::Out => peer.node = listener.node,
            _ if self.graph.merger.has_seen(peer.node) => {}
            _ => self.graph.announce_socket(&peer, Some("datagram")),
        }
        if direction == Direction::Out && self.graph.listeners.reached_by(&address).is_none() {
            self.graph.keep_early_reply(&address, &peer);
        }
        self.flow_through(peer, direction);
        Some(())
    }

    fn flow_through(&mut self, socket: Socket, direction: Direction) {
        let descriptor = self.new_descriptor(Target::Socket(socket), true, true, false);
        self.flow(&descriptor, direction, descriptor.target.action(direction));
    }
}

fn is_on_this_host(peer: &SocketAddress, local: &str) -> bool {
    match peer {
        SocketAddress::Inet(peer) => {
            peer.ip().is_loopback()
                || local.parse().is_ok_and(|local: std::net::SocketAddr| local.ip() == peer.ip())
        }
        SocketAddress::Unix(_) | SocketAddress::Other { .. } => true,
    }
}
