//! Reduction may add paths to a trace, but never removes one.

mod history;

use std::collections::{BTreeMap, BTreeSet};

use history::History;
use sealtrace_events::probe::Thread;
use sealtrace_events::reduced::{MATCH, MatchRecord};
use sealtrace_events::{Event, Line, Record, Stamp};
use sealtrace_templates::{Reducer, expand};

use crate::{Action, Builder, Edge, MatchSpan, NodeId};

fn reduce(history: &History, merge: bool) -> String {
    let mut reducer = Reducer::new(&history.templates, merge);
    history.text.split_inclusive('\n').for_each(|line| reducer.push(line.as_bytes()));
    reducer.finish();
    let pieces = std::iter::from_fn(|| reducer.pop());
    String::from_utf8(pieces.flat_map(|piece| [piece.added, piece.original].concat()).collect()).unwrap()
}

/// The edges of a log. The builder is saved and resumed after every `resume_every` events.
fn build(text: &str, history: &History, resume_every: usize) -> Vec<Edge> {
    let lines: Vec<_> = text.lines().map(|line| Line::parse(line.as_bytes()).unwrap()).collect();
    let (mut builder, mut edges) = (Builder::new(&[]), Vec::new());
    for (index, lines) in lines.chunk_by(|one, next| one.stamp == next.stamp).enumerate() {
        let records: Vec<_> = lines.iter().map(|line| line.record).collect();
        let mut event = Event::new(lines[0].stamp, &records);
        if let Some(thread) = Thread::of(&event) {
            // Ids come from stamps, and reduction renumbers the probe's events.
            event.stamp = Stamp { serial: (thread.exited / 1_000_000) as u32, ..event.stamp };
        }
        match event.record(MATCH).and_then(MatchRecord::parse) {
            Some(matched) => apply_match(&mut builder, &event, &matched, history),
            None => drop(builder.apply(&event)),
        }
        edges.extend(builder.take_facts().edges);
        if (index + 1) % resume_every == 0 {
            builder = postcard::from_bytes(&postcard::to_stdvec(&builder).unwrap()).unwrap();
        }
    }
    edges.extend(builder.open_edges());
    edges.sort_by_key(|edge| {
        (
            edge.source,
            edge.target,
            edge.witness,
            edge.start.tick,
            edge.end.tick,
            edge.action.name(),
            edge.inferred,
        )
    });
    edges
}

fn apply_match(builder: &mut Builder, event: &Event<'_>, matched: &MatchRecord<'_>, history: &History) {
    let entry = history.templates.templates.iter().find(|entry| entry.id == matched.template).unwrap();
    let owned = expand(&entry.template, event).unwrap();
    let records: Vec<Vec<Record<'_>>> =
        owned.iter().map(|step| step.iter().map(|record| record.as_record()).collect()).collect();
    let steps: Vec<_> = records.iter().map(|records| Event::new(event.stamp, records)).collect();
    let span = MatchSpan {
        count: matched.count,
        end_millis: matched.end,
        last_serial: matched.replaced.map(|replaced| replaced.last_serial),
        ended: Thread::of(event).map(|thread| thread.exited),
    };
    builder.apply_match(span, &steps);
}

fn trace(edges: &[Edge], start: NodeId, is_forward: bool) -> BTreeSet<NodeId> {
    let mut arrivals = BTreeMap::from([(start, i64::MIN)]);
    let mut pending = vec![start];
    while let Some(node) = pending.pop() {
        let arrival = arrivals[&node];
        for edge in edges.iter().filter(|edge| edge.action.carries_data()) {
            let (near, far, opens, closes) = if is_forward {
                (edge.source, edge.target, edge.start.tick, edge.end.tick)
            } else {
                (edge.target, edge.source, -edge.end.tick, -edge.start.tick)
            };
            let reached = arrival.max(opens);
            if near == node && arrival <= closes && arrivals.get(&far).is_none_or(|&known| reached < known) {
                arrivals.insert(far, reached);
                pending.push(far);
            }
        }
    }
    arrivals.into_keys().collect()
}

fn calls(edges: &[Edge]) -> [u32; 4] {
    [Action::Read, Action::Write, Action::Send, Action::Receive]
        .map(|action| edges.iter().filter(|edge| edge.action == action).map(|edge| edge.count).sum())
}

fn assert_reduced_traces_contain_full_ones(is_probed: bool) {
    let (mut reconstructed, mut traces, mut equal) = (0, 0, 0);
    for seed in 0..40 {
        let history = History::new(seed, is_probed);
        let text = reduce(&history, seed % 4 != 0);
        let (full, reduced) =
            (build(&history.text, &history, usize::MAX), build(&text, &history, usize::MAX));
        assert_eq!(build(&text, &history, 7), reduced, "seed {seed}");
        assert_eq!(calls(&reduced), calls(&full), "seed {seed}");
        assert!(full.iter().all(|edge| !edge.reconstructed));
        reconstructed += reduced.iter().filter(|edge| edge.reconstructed).count();
        let nodes: BTreeSet<_> = full.iter().flat_map(|edge| [edge.source, edge.target]).collect();
        for (&start, is_forward) in nodes.iter().flat_map(|node| [(node, true), (node, false)]) {
            let (whole, found) = (trace(&full, start, is_forward), trace(&reduced, start, is_forward));
            assert!(found.is_superset(&whole), "seed {seed}, from {start:?}, forward: {is_forward}");
            (traces, equal) = (traces + 1, equal + usize::from(found == whole));
        }
    }
    assert!(reconstructed > 400, "only {reconstructed} edges are reconstructed");
    assert!(equal * 2 > traces, "matches blur too much: {equal} of {traces} traces are unchanged");
}

#[test]
fn reduced_traces_of_auditds_text_contain_the_full_ones() {
    assert_reduced_traces_contain_full_ones(false);
}

#[test]
fn reduced_traces_of_the_probes_entries_contain_the_full_ones() {
    assert_reduced_traces_contain_full_ones(true);
}
