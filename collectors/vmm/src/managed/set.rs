//! The classified files, and all that has held their data, in the order in which it got there.

use foldhash::{HashMap, HashSet};
use sealtrace_graph::NodeId;
use serde::{Deserialize, Serialize};

use super::holder::{Holder, HolderKind};

#[derive(Default, Serialize, Deserialize)]
pub struct Set {
    pub registered: Vec<String>,
    /// The path of each file that was found at or below a registered one. Each is followed apart.
    pub(super) classified: Vec<String>,
    holders: Vec<Holder>,
    /// How many were dropped from the `ever` view for want of room.
    pub forgotten: u64,
    /// How often calls were missed. The log has a gap for each.
    pub gaps: u64,
    /// The set outgrew its bounds, and has not been kept up since. Every call is sealed instead.
    pub is_abandoned: bool,
    #[serde(skip)]
    places: HashMap<NodeId, usize>,
}

impl Set {
    pub fn ever(&self) -> &[Holder] {
        &self.holders
    }

    pub fn current(&self) -> impl Iterator<Item = &Holder> {
        self.holders.iter().filter(|holder| holder.holds())
    }

    /// The classified files whose data it has.
    pub fn sources<'s>(&'s self, holder: &'s Holder) -> impl Iterator<Item = &'s str> {
        holder.arrivals.keys().filter_map(|&number| Some(self.classified.get(number as usize)?.as_str()))
    }

    pub(super) fn register(&mut self, path: &str) {
        if !self.is_registered(path) {
            self.registered.push(path.into());
        }
    }

    pub(super) fn is_registered(&self, path: &str) -> bool {
        self.registered.iter().any(|own| own == path)
    }

    pub(super) fn covers(&self, path: &str) -> bool {
        let rests = self.registered.iter().filter_map(|own| path.strip_prefix(own));
        rests.into_iter().any(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    pub(super) fn number_of(&mut self, path: &str) -> u32 {
        self.classified.iter().position(|own| own == path).unwrap_or_else(|| {
            self.classified.push(path.into());
            self.classified.len() - 1
        }) as u32
    }

    pub(super) fn get(&self, node: NodeId) -> Option<&Holder> {
        self.places.get(&node).map(|&place| &self.holders[place])
    }

    pub(super) fn get_mut(&mut self, node: NodeId) -> Option<&mut Holder> {
        self.places.get(&node).map(|&place| &mut self.holders[place])
    }

    pub(super) fn add(&mut self, holder: Holder) {
        self.places.insert(holder.node, self.holders.len());
        self.holders.push(holder);
    }

    pub(super) fn end_processes(&mut self, millis: i64) {
        for process in self.holders.iter_mut().filter(|holder| holder.kind == HolderKind::Process) {
            process.ended.get_or_insert(millis);
        }
    }

    /// `change` may give holders other nodes.
    pub(super) fn rebuild(&mut self, change: impl FnMut(&mut Holder)) {
        self.holders.iter_mut().for_each(change);
        self.places = self.holders.iter().enumerate().map(|(place, holder)| (holder.node, place)).collect();
    }

    /// Forgets those that do not hold the data now: processes first, and what was used least lately.
    pub(super) fn forget(&mut self, count: usize) {
        let mut gone: Vec<_> = self.holders.iter().filter(|holder| !holder.holds()).collect();
        gone.sort_by_key(|holder| (holder.kind != HolderKind::Process, holder.used));
        let gone: HashSet<_> = gone.iter().take(count).map(|holder| holder.node).collect();
        self.forgotten += gone.len() as u64;
        self.holders.retain(|holder| !gone.contains(&holder.node));
        self.rebuild(|_| {});
    }
}
