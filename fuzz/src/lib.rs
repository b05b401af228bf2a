//! What the fuzz targets share. Private to Sealtrace.

pub mod exhibit;

use sealtrace_events::ecs::{self};
use sealtrace_events::forms::{Survey, Unwrapped, unwrap};
use sealtrace_events::{Assembler, Event, OwnedLine, Piece, Stamp};
use sealtrace_graph::Builder;

/// Reads records as an import does: a survey, and then each record by the clock that it settled.
pub fn read(records: &[&[u8]]) -> Vec<OwnedLine> {
    let mut survey = Survey::new(Some("Europe/Berlin"), None).expect("the zone is bundled");
    records.iter().for_each(|record| drop(survey.observe(record)));
    let findings = survey.finish();
    let (mut lines, mut audit_records) = (Vec::new(), 0);
    for record in records {
        let unwrapped = unwrap(record, &findings.clock);
        assert_ne!(unwrapped, Unwrapped::Rebuilt(Vec::new()));
        let read = unwrapped.into_lines();
        audit_records += u64::from(!read.is_empty());
        lines.extend(read);
    }
    assert!(audit_records <= findings.audit_records, "the survey missed a record");
    lines
}

pub fn lines_of(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').collect()
}

/// Joins lines into events, as if from two files, and makes each event's document and graph facts.
pub fn index(lines: &[OwnedLine]) {
    let piece = |origin: usize| Piece {
        order: lines[origin].stamp.serial.into(),
        millis: lines[origin].stamp.millis,
        source: u64::from(origin >= lines.len() / 2),
        origin,
        record: lines[origin].record.as_record(),
    };
    let (mut assembler, mut builder) = (Assembler::default(), Builder::new(&[b"host"]));
    assembler.feed((0..lines.len()).map(piece).collect(), u64::MAX, |joined| {
        let records: Vec<_> = joined.pieces.iter().map(|piece| piece.record).collect();
        let first = &joined.pieces[0];
        let event = Event::new(Stamp { millis: first.millis, serial: first.order as u32 }, &records);
        let touched = builder.apply(&event);
        let derived =
            touched.derived();
        assert!(ecs::document(&event, derived).contains_key("@timestamp"));
    });
    assert_eq!(assembler.held_bytes(), 0);
    builder.open_edges();
    builder.reboot();
    builder.take_facts();
}
