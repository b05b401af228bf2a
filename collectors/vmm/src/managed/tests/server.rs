//! What the server makes of a log: the sealed form, a builder of its own, and diffusion by brute force.

use std::collections::{BTreeMap, BTreeSet};

use sealtrace_events::Event;
use sealtrace_events::probe::{self, Decoder, Encoder, Entry};
use sealtrace_graph::{Builder, Facts, Node, NodeId, NodeKind};

use crate::managed::{HolderKind, Set};

/// Each holder in words, sorted. Ids differ between builders, and so do the names that a file had before.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Views {
    pub ever: Vec<String>,
    pub current: Vec<String>,
}

impl Views {
    fn add(&mut self, words: String, paths: BTreeSet<&str>, holds: bool) {
        let words = if holds { format!("{words}{}", Vec::from_iter(paths).join(" ")) } else { words };
        self.current.extend(holds.then(|| words.clone()));
        self.ever.push(words);
        self.ever.sort();
        self.current.sort();
    }

    pub fn of_tracer(set: &Set, path: &str) -> Self {
        let mut views = Self::default();
        for holder in set.ever().iter().filter(|holder| set.sources(holder).any(|own| own == path)) {
            let words = match holder.kind {
                HolderKind::Process => format!("{} {}", holder.pid.unwrap(), holder.label.as_ref().unwrap()),
                HolderKind::Socket if holder.holds() => format!("socket {}", holder.label.as_ref().unwrap()),
                kind => format!("{} ", kind.name()),
            };
            views.add(words, holder.paths.iter().map(String::as_str).collect(), holder.holds());
        }
        views
    }
}

pub struct Graph(pub Facts);

impl Graph {
    pub fn of(log: &[(Entry, u32)]) -> Self {
        let mut builder = Builder::new(&[b"server"]);
        let mut previous = 0;
        for (entry, serial) in log {
            let mut records = Vec::new();
            Encoder::default()
                .encode(entry, *serial, &mut |kind, bytes| records.push((kind, bytes.to_vec())));
            let decoder = Decoder::of(records.iter().map(|(kind, bytes)| (0, *kind, bytes.as_slice())));
            let (kind, bytes) = records.last().unwrap();
            let (read, _) = decoder.entry(*kind, bytes).unwrap();
            assert_eq!(&read, entry);
            if *serial != previous + 1 {
                assert_eq!(*serial, 1, "a hole in the serials would be reported as a loss");
                builder.reboot();
            }
            previous = *serial;
            let lines = probe::lines(&read, *serial);
            let records: Vec<_> = lines.iter().map(|line| line.record.as_record()).collect();
            builder.apply(&Event::new(read.stamp(*serial), &records));
        }
        let mut facts = builder.take_facts();
        facts.edges.extend(builder.open_edges());
        Self(facts)
    }

    pub fn views(&self, path: &str) -> Views {
        let Facts { nodes, names, ends, edges } = &self.0;
        let originals = names.iter().filter(|name| *name.path == *path);
        let mut arrivals: BTreeMap<NodeId, i64> = originals.map(|name| (name.node, i64::MIN)).collect();
        let mut is_changed = true;
        while std::mem::take(&mut is_changed) {
            for edge in edges.iter().filter(|edge| edge.action.carries_data()) {
                if let Some(&arrival) =
                    arrivals.get(&edge.source).filter(|&&arrival| arrival <= edge.end.tick)
                {
                    let (arrival, best) =
                        (arrival.max(edge.start.tick), arrivals.entry(edge.target).or_insert(i64::MAX));
                    is_changed |= arrival < *best;
                    *best = arrival.min(*best);
                }
            }
        }
        let mut views = Views::default();
        for &id in arrivals.keys() {
            let own: Vec<&Node> = nodes.iter().filter(|node| node.id == id).collect();
            let (mut paths, mut named) = (BTreeSet::new(), 0);
            for name in names.iter().filter(|name| name.node == id) {
                if name.removed {
                    paths.remove(&*name.path);
                } else {
                    paths.insert(&*name.path);
                    named = name.at.tick;
                }
            }
            let lives = !ends.iter().any(|end| end.node == id && end.at.tick >= named);
            let node = own.last().unwrap();
            let remote =
                own.iter().rev().find_map(|node| node.remote.as_ref()).filter(|it| it.starts_with("10."));
            let (words, holds) = match (node.kind, remote) {
                (NodeKind::Process, _) => {
                    (format!("{} {}", node.pid.unwrap(), node.label.as_ref().unwrap()), lives)
                }
                (NodeKind::Socket, Some(remote)) => (format!("socket {remote}"), true),
                (kind, _) => {
                    (format!("{} ", kind.name()), kind == NodeKind::File && node.variety.is_none() && lives)
                }
            };
            views.add(words, paths, holds);
        }
        views
    }
}

/// For whoever looks into a failure: one line an entry.
pub fn print(log: &[(Entry, u32)]) {
    for (entry, serial) in log {
        let lines = probe::lines(entry, *serial);
        let records: Vec<_> = lines.iter().map(|line| line.record.as_record()).collect();
        let mut words = vec![
            Event::new(entry.stamp(*serial), &records).call.and_then(|it| it.name).unwrap_or("-").into(),
        ];
        for (key, value) in records.iter().flat_map(|record| record.fields()) {
            if let b"op" | b"pid" | b"opid" | b"exit" | b"a2" | b"inode" | b"name" | b"is_new"
            | b"is_deleted" = key
            {
                words.push(String::from_utf8_lossy(&[key, b"=", value.bytes].concat()).into_owned());
            }
        }
        println!("{} {}", entry.began() / 1_000_000 % 100_000, words.join(" "));
    }
    println!();
}
