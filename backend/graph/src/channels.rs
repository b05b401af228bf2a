//! The probe's pipes and sockets, by their inodes. The two ends of a connection get one node.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Arc;

use sealtrace_events::{SocketAddress, probe};
use serde::{Deserialize, Serialize};

use crate::builder::Builder;
use crate::descriptors::Socket;
use crate::facts::{Node, NodeId, NodeKind};
use crate::recent::Recent;

const AF_UNIX: u16 = 1;
const AF_NETLINK: u16 = 16;
const MOST_UNACCEPTED: usize = 1024;

/// What the current call did with a socket.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role<'a> {
    Used,
    Paired,
    /// With the address that the call was given.
    Connected(Option<&'a SocketAddress>),
    Accepted,
}

#[derive(Clone, Serialize, Deserialize)]
struct End {
    socket: Socket,
    peer: u64,
    is_client: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Channels {
    /// Inode numbers start again with each boot, so ids also come from its first pipe or socket.
    boot: Option<NodeId>,
    pipes: Recent<u64, NodeId>,
    sockets: Recent<u64, End>,
    /// Connections whose other end has not been seen, by network namespace, local and remote address.
    unpaired: Recent<(u32, SocketAddr, SocketAddr), NodeId>,
    /// A UDP client's port shows only at its second call, so a reply can be sent to one that is not known yet.
    /// By network namespace, the server's port and the client's.
    early_replies: Recent<(u32, u16, u16), NodeId>,
    /// A Unix client that is gone before it is accepted is nobody's peer. Such ones are paired in order.
    unaccepted: VecDeque<(Arc<str>, NodeId)>,
}

impl Channels {
    pub fn node_of(&mut self, inode: u64) -> Option<NodeId> {
        self.sockets.get(&inode).map(|end| end.socket.node)
    }
}

impl Builder {
    fn channel_id(&mut self, kind: &str, inode: u64) -> NodeId {
        let boot = self.channels.boot.unwrap_or_else(|| self.new_id("boot"));
        self.channels.boot = Some(boot);
        boot.derive(kind, &[&inode.to_le_bytes()])
    }

    pub(crate) fn pipe_at(&mut self, inode: u64) -> NodeId {
        if let Some(&known) = self.channels.pipes.get(&inode) {
            return known;
        }
        let id = self.channel_id("pipe", inode);
        self.channels.pipes.insert(inode, id);
        self.facts.nodes.push(Node::new(id, NodeKind::Pipe, self.now));
        id
    }

    pub(crate) fn socket_at(&mut self, inode: u64, seen: &probe::Socket, role: Role<'_>) -> Socket {
        let (local, mut remote) = (address(&seen.local), address(&seen.remote));
        match role {
            _ if seen.family == AF_NETLINK => remote = Some(SocketAddress::Other { family: AF_NETLINK }),
            Role::Connected(given) => remote = remote.or(given.cloned()),
            _ => {}
        }
        let text = |address: &Option<SocketAddress>| address.as_ref().map(|it| Arc::from(it.to_string()));
        let (local_text, remote_text) = (text(&local), text(&remote));
        let known = self.channels.sockets.get(&inode).cloned();
        if let Some(End { socket, peer, .. }) = &known
            && role == Role::Used
            && [0, *peer].contains(&seen.peer)
            && (local_text.is_none() || local_text == socket.local)
            && (remote_text.is_none() || remote_text == socket.remote)
        {
            return socket.clone();
        }

        let own = self.channel_id("socket", inode);
        let datagram = !matches!(seen.style, 1 | 5);
        let unknown = Socket { node: own, datagram, remote: None, local: None };
        let mut end = known.unwrap_or(End { socket: unknown, peer: 0, is_client: false });
        if let (Some(old), Some(new)) = (&end.socket.remote, &remote_text)
            && old != new
            && datagram
            && seen.family != AF_UNIX
        {
            end.socket.node = own.derive("peer", &[new.as_bytes()]);
        }
        end.is_client |= matches!(role, Role::Connected(_));
        end.socket.local = local_text.or(end.socket.local);
        end.socket.remote = remote_text.or(end.socket.remote);
        if role == Role::Accepted && seen.family == AF_UNIX && end.socket.remote.is_none() {
            end.socket.remote.clone_from(&end.socket.local);
        }

        let joined = match (&local, &remote) {
            _ if seen.peer != 0 => self.join_peer(inode, seen.peer, &mut end),
            (_, Some(remote)) if datagram => {
                self.listeners.reached_by(remote).filter(|server| server.datagram).map(|server| server.node)
            }
            (Some(SocketAddress::Inet(local)), Some(SocketAddress::Inet(remote))) => {
                self.join_addresses(*local, *remote, end.socket.node)
            }
            _ if seen.family == AF_UNIX && end.peer == 0 => self.join_in_order(&end.socket, role),
            _ => None,
        };
        end.socket.node = joined.unwrap_or(end.socket.node);
        if let Some(local) = end.socket.local.clone().filter(|_| datagram) {
            self.listeners.bind(local, &end.socket);
        }
        // A connection is named as its client sees it.
        if end.is_client || (joined.is_none() && (role != Role::Used || end.peer == 0 || !datagram)) {
            self.announce_socket(&end.socket, variety(&end, seen.family, role, joined.is_some()));
        }
        self.channels.sockets.insert(inode, end.clone());
        end.socket
    }

    /// The node of a Unix socket's peer, if that is known. Otherwise the peer will get this end's.
    fn join_peer(&mut self, inode: u64, peer: u64, end: &mut End) -> Option<NodeId> {
        end.peer = peer;
        let known = self.channels.sockets.get(&peer).map(|other| other.socket.node);
        if known.is_none() {
            if end.socket.datagram {
                // All the clients of a datagram server share its node.
                end.socket.node = self.channel_id("socket", peer);
                self.announce_socket(&end.socket, Some("local"));
            }
            let socket = Socket { remote: None, local: None, ..end.socket };
            let back = if socket.datagram { 0 } else { inode };
            self.channels.sockets.insert(peer, End { socket, peer: back, is_client: false });
        }
        let node = known.unwrap_or(end.socket.node);
        self.channels.unaccepted.retain(|&(_, waiting)| waiting != node);
        known
    }

    fn join_addresses(&mut self, local: SocketAddr, remote: SocketAddr, own: NodeId) -> Option<NodeId> {
        // Each network namespace has a loopback of its own. Other addresses reach from one to another.
        let namespace = if remote.ip().is_loopback() { self.listeners.namespace } else { 0 };
        let other = self.channels.unpaired.remove(&(namespace, remote, local));
        if other.is_none() {
            self.channels.unpaired.insert((namespace, local, remote), own);
        }
        other
    }

    fn join_in_order(&mut self, socket: &Socket, role: Role<'_>) -> Option<NodeId> {
        let (waiting, server) = (&mut self.channels.unaccepted, socket.remote.as_ref()?);
        if role == Role::Accepted {
            let first = waiting.iter().position(|(address, _)| address == server)?;
            return waiting.remove(first).map(|(_, node)| node);
        }
        if matches!(role, Role::Connected(_)) {
            if waiting.len() == MOST_UNACCEPTED {
                waiting.pop_front();
            }
            waiting.push_back((server.clone(), socket.node));
        }
        None
    }

    pub(crate) fn keep_early_reply(&mut self, client: &SocketAddress, server: &Socket) {
        if let Some((own, other)) = loopback_ports(server, client).filter(|_| self.probed.is_some()) {
            self.channels.early_replies.insert((self.listeners.namespace, own, other), server.node);
        }
    }

    pub(crate) fn claim_early_reply(&mut self, server: &SocketAddress, client: &Socket) -> Option<NodeId> {
        let (own, other) = loopback_ports(client, server)?;
        self.channels.early_replies.remove(&(self.listeners.namespace, other, own))
    }

    pub(crate) fn announce_socket(&mut self, socket: &Socket, variety: Option<&'static str>) {
        let (remote, local) = (socket.remote.clone(), socket.local.clone());
        self.facts.nodes.push(Node {
            variety,
            remote,
            local,
            ..Node::new(socket.node, NodeKind::Socket, self.now)
        });
    }
}

fn loopback_ports(own: &Socket, other: &SocketAddress) -> Option<(u16, u16)> {
    let (own, SocketAddress::Inet(other)) = (own.local.as_ref()?, other) else { return None };
    other.ip().is_loopback().then_some((own.parse::<SocketAddr>().ok()?.port(), other.port()))
}

fn variety(end: &End, family: u16, role: Role<'_>, is_joined: bool) -> Option<&'static str> {
    match role {
        Role::Paired => Some("pair"),
        Role::Accepted => Some("accepted"),
        _ if end.is_client => Some(if is_joined || family == AF_UNIX { "local" } else { "connected" }),
        _ if end.socket.local.is_some() && end.socket.remote.is_none() => Some("bound"),
        _ => None,
    }
}

/// `None` for what an unbound or unconnected socket has.
fn address(bytes: &[u8]) -> Option<SocketAddress> {
    SocketAddress::parse(bytes).filter(|address| match address {
        SocketAddress::Inet(inet) => inet.port() != 0 || !inet.ip().is_unspecified(),
        SocketAddress::Unix(name) => !name.is_empty(),
        SocketAddress::Other { .. } => false,
    })
}
