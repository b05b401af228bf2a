//! Pairs a `connect` with the `accept` at the other end, where both are on this host.
//!
//! The log gives no address for the connecting side, so they are paired in order of arrival, as the
//! kernel's queue does.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use sealtrace_events::SocketAddress;
use serde::{Deserialize, Serialize};

use crate::descriptors::Socket;
use crate::facts::NodeId;

const MOST_LISTENERS: usize = 65_536;
const MOST_WAITING: usize = 128;
/// A connection that waited longer was accepted by a call that the log lacks.
const LONGEST_WAIT_TICKS: i64 = 60_000_000_000;

#[derive(Default, Serialize, Deserialize)]
pub struct Listeners {
    by_address: HashMap<Arc<str>, Listener>,
    /// The current caller's network namespace, or 0 where the log does not tell.
    #[serde(skip)]
    pub namespace: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Listener {
    pub node: NodeId,
    pub datagram: bool,
    connected: VecDeque<(NodeId, i64)>,
    accepted: VecDeque<(NodeId, i64)>,
}

impl Listeners {
    /// Only a path means the same in every network namespace.
    fn key<'a>(&self, address: &'a str) -> Cow<'a, str> {
        match self.namespace {
            namespace if namespace == 0 || address.starts_with('/') => address.into(),
            namespace => format!("{namespace} {address}").into(),
        }
    }

    pub fn bind(&mut self, address: Arc<str>, socket: &Socket) {
        if self.by_address.len() == MOST_LISTENERS {
            self.by_address.clear();
        }
        let (connected, accepted) = Default::default();
        self.by_address.insert(
            self.key(&address).into(),
            Listener { node: socket.node, datagram: socket.datagram, connected, accepted },
        );
    }

    pub fn bound_to(&mut self, address: &str) -> Option<&mut Listener> {
        self.by_address.get_mut(&*self.key(address))
    }

    /// The socket on this host that traffic to `address` reaches.
    pub fn reached_by(&mut self, address: &SocketAddress) -> Option<&mut Listener> {
        let mut candidates = vec![address.to_string()];
        if let SocketAddress::Inet(inet) = address
            && inet.ip().is_loopback()
        {
            candidates.extend(["0.0.0.0", "[::]"].map(|any| format!("{any}:{}", inet.port())));
        }
        let bound = candidates.into_iter().find(|text| self.by_address.contains_key(&*self.key(text)))?;
        self.bound_to(&bound)
    }
}

impl Listener {
    /// Returns the connection's node: the accepting side's, if that returned while this call was under way.
    pub fn connect(&mut self, node: NodeId, began: i64, now: i64) -> NodeId {
        meet(&mut self.accepted, &mut self.connected, node, began, now)
    }

    pub fn accept(&mut self, node: NodeId, now: i64) -> NodeId {
        meet(&mut self.connected, &mut self.accepted, node, now - LONGEST_WAIT_TICKS, now)
    }
}

fn meet(
    theirs: &mut VecDeque<(NodeId, i64)>,
    ours: &mut VecDeque<(NodeId, i64)>,
    node: NodeId,
    not_before: i64,
    now: i64,
) -> NodeId {
    theirs.retain(|&(_, tick)| tick >= not_before);
    if let Some((waiting, _)) = theirs.pop_front() {
        return waiting;
    }
    if ours.len() == MOST_WAITING {
        ours.pop_front();
    }
    ours.push_back((node, now));
    node
}
