//! Pipes and sockets. How a socket was set up is kept until data reaches it, as only then does the log need that.

use std::net::SocketAddr;
use std::sync::Arc;

use sealtrace_events::probe::{Fact, Object, SocketRole};
use sealtrace_graph::{Action, Node, NodeId, NodeKind, Recent};
use serde::{Deserialize, Serialize};

use super::Managed;
use super::holder::{Holder, HolderKind};
use super::spreading::Changes;

#[derive(Default, Serialize, Deserialize)]
pub struct Channels {
    described: Recent<NodeId, Channel>,
    /// By inode, those that the log lacks, each with its place in the order of calls.
    setups: Recent<u64, (u32, Fact)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Channel {
    is_socket: bool,
    /// A socket's peer, or the name of an eventfd or the like.
    label: Option<Arc<str>>,
    local: Option<Arc<str>>,
    /// The first two sockets that are this node: a connection's ends, or a datagram server and a client.
    ends: Vec<u64>,
}

impl Channel {
    fn describe(&self, holder: &mut Holder) {
        let peer = self.label.as_ref().and_then(|label| label.parse::<SocketAddr>().ok());
        let is_remote = peer.is_some_and(|peer| !peer.ip().is_loopback() && !peer.ip().is_unspecified());
        holder.label = self.label.as_ref().or(self.local.as_ref()).map(|label| label.to_string());
        holder.is_passage = self.is_socket && !is_remote;
    }
}

impl Channels {
    /// For a node that is neither a process nor a file with an inode.
    pub fn holder(&mut self, node: NodeId, action: Action, millis: i64) -> Holder {
        let channel = self.described.get(&node);
        let kind = match channel {
            Some(Channel { is_socket: false, .. }) => HolderKind::File,
            _ if action == Action::Send => HolderKind::Socket,
            _ => HolderKind::Pipe,
        };
        let mut holder = Holder::new(kind, node, millis);
        channel.inspect(|channel| channel.describe(&mut holder));
        holder
    }

    /// Those of these sockets and of these nodes' ends, in order. Each is given only once.
    pub fn take_setups(&mut self, mut inodes: Vec<u64>, nodes: &[NodeId]) -> Vec<Fact> {
        for node in nodes {
            inodes.extend(self.described.get(node).into_iter().flat_map(|channel| &channel.ends));
        }
        let mut setups: Vec<_> = inodes.iter().filter_map(|inode| self.setups.remove(inode)).collect();
        setups.sort_by_key(|&(order, _)| order);
        setups.into_iter().map(|(_, fact)| fact).collect()
    }
}

impl Managed {
    pub(super) fn describe_channel(&mut self, node: &Node, changes: &mut Changes) {
        let is_socket = node.kind == NodeKind::Socket;
        if !is_socket && node.variety != Some("unknown") {
            return;
        }
        changes.describes_socket |= is_socket;
        let known = self.memory.channels.described.remove(&node.id).unwrap_or_default();
        let label = node.remote.clone().or(node.label.clone()).or(known.label);
        let channel =
            Channel { is_socket, label, local: node.local.clone().or(known.local), ends: known.ends };
        if let Some(holder) = self.set.get_mut(node.id) {
            let before = holder.label.clone();
            channel.describe(holder);
            changes.is_any |= holder.label != before;
        }
        self.memory.channels.described.insert(node.id, channel);
    }

    /// Without a `role`, a socket keeps the one that it had.
    pub(super) fn remember_sockets<'o>(
        &mut self,
        objects: impl Iterator<Item = &'o Arc<Object>>,
        pid: u32,
        role: Option<SocketRole>,
    ) {
        let memory = &mut self.memory;
        let net_namespace = memory.tasks.get(&pid).map_or(0, |task| task.namespaces.net);
        for (inode, socket) in objects.filter_map(|object| Some((object.inode, object.socket.clone()?))) {
            let (order, role) = match (role, memory.channels.setups.get(&inode)) {
                (None, Some(&(order, Fact::Socket { role, .. }))) => (order, role),
                _ => (memory.applied, role.unwrap_or(SocketRole::Used)),
            };
            memory
                .channels
                .setups
                .insert(inode, (order, Fact::Socket { inode, socket, role, net_namespace }));
            if let Some(node) = memory.builder.socket_node(inode)
                && let Some(mut channel) = memory.channels.described.remove(&node)
            {
                if channel.ends.len() < 2 && !channel.ends.contains(&inode) {
                    channel.ends.push(inode);
                }
                memory.channels.described.insert(node, channel);
            }
        }
    }
}
