//! What the reducer holds back, and when it lets go.

use super::logs::{Log, popped, templates};
use crate::{Reducer, TemplateSet};

fn push(reducer: &mut Reducer, log: &mut Log) -> String {
    let text = log.text();
    log.events.clear();
    text.split_inclusive('\n').for_each(|line| reducer.push(line.as_bytes()));
    text
}

fn instances(reducer: &mut Reducer) -> u64 {
    reducer.finish();
    popped(reducer);
    reducer.counts().instances.iter().sum()
}

#[test]
fn an_oversized_line_passes_whole_and_keeps_its_event_in_full() {
    let mut log = Log::default();
    log.start(7);
    log.repeat(7, 1);
    let lines = log.events.concat();
    let (before, after) = lines.split_at(lines.len() - 3);
    // Its end looks like the record that would complete the event.
    let (long, end) = ("x".repeat(70_000), &after[0]);
    for in_parts in [false, true] {
        let mut reducer = Reducer::new(&templates(), false);
        before.iter().for_each(|line| reducer.push(line.as_bytes()));
        if in_parts {
            reducer.push_part(long.as_bytes());
            reducer.push(end.as_bytes());
        } else {
            reducer.push(format!("{long}{end}").as_bytes());
        }
        after.iter().for_each(|line| reducer.push(line.as_bytes()));
        reducer.finish();
        let pieces: Vec<_> = std::iter::from_fn(|| reducer.pop()).collect();
        assert_eq!(pieces.iter().filter(|piece| piece.is_part).count(), usize::from(in_parts));
        let text: Vec<_> =
            pieces.into_iter().flat_map(|piece| [piece.added, piece.original].concat()).collect();
        assert!(text == format!("{}{long}{end}{}", before.concat(), after.concat()).as_bytes());
    }
}

#[test]
fn no_more_than_the_cap_waits_behind_a_held_call() {
    let (mut log, mut reducer) = (Log::default(), Reducer::new(&templates(), true));
    log.start(7);
    push(&mut reducer, &mut log);
    popped(&mut reducer);
    log.write(7, 3);
    let held = push(&mut reducer, &mut log);
    let mebibyte = vec![b'x'; 1 << 20];
    (0..15).for_each(|_| reducer.push(&mebibyte));
    assert_eq!(reducer.pop(), None);
    reducer.push(&mebibyte);
    let released = popped(&mut reducer);
    assert!(released.starts_with(&held) && released.len() == held.len() + (16 << 20));
}

#[test]
fn new_templates_find_the_names_that_were_opened_before() {
    let (mut log, mut reducer) = (Log::default(), Reducer::new(&TemplateSet::default(), false));
    log.start(7);
    push(&mut reducer, &mut log);
    for (set, matches) in [(templates(), 2), (templates(), 2), (TemplateSet::default(), 0)] {
        reducer.drain();
        popped(&mut reducer);
        reducer.set_templates(&set, false);
        log.repeat(7, 3);
        log.write(7, 3);
        push(&mut reducer, &mut log);
        reducer.drain();
        let text = popped(&mut reducer);
        assert_eq!(text.matches("SEALTRACE_MATCH").count(), matches);
        assert_eq!(text.matches("SEALTRACE_TEMPLATE").count(), matches.min(1));
    }
}

#[test]
fn a_block_that_ends_amid_disorder_or_within_an_open_costs_no_name() {
    let mut log = Log::default();
    log.start(7);
    log.events.swap(1, 2);
    log.repeat(7, 3);
    let lines = log.events.concat();
    for end in 0..8 {
        let mut reducer = Reducer::new(&templates(), false);
        lines[..end].iter().for_each(|line| reducer.push(line.as_bytes()));
        reducer.drain();
        assert_eq!(popped(&mut reducer), lines[..end].concat());
        lines[end..].iter().for_each(|line| reducer.push(line.as_bytes()));
        assert_eq!(instances(&mut reducer), 3, "{end}");
    }
}
