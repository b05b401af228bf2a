//! The probe's records, as a block of an intruder's host could hold them.

#![no_main]

use sealtrace_events::probe::{Decoder, kind, lines};
use sealtrace_events::{Line, OwnedLine};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Each record is a byte for its kind, a byte for its length, and its bytes.
    let (mut rest, mut records) = (bytes, Vec::new());
    while let [first, length, after @ ..] = rest
        && let Some((record, later)) = after.split_at_checked(usize::from(*length))
    {
        records.push((records.len() as u64, kind::REFERENT + u16::from(first % 5), record));
        rest = later;
    }
    let decoder = Decoder::of(records.iter().copied());
    let entries = records.iter().filter_map(|&(_, kind, record)| decoder.entry(kind, record));
    let read: Vec<OwnedLine> = entries.flat_map(|(entry, serial)| lines(&entry, serial)).collect();
    for line in &read {
        let mut text = Vec::new();
        line.write(&mut text);
        text.pop();
        assert!(!text.contains(&b'\n'), "a record made up a line");
        assert_eq!(Line::parse(&text), Some(line.as_line()));
    }
    sealtrace_fuzz::index(&read);
});
