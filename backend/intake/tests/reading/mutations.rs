//! Damages files of every kind at random.

use fastrand::Rng;
use sealtrace_intake::limits::MAX_RECORD;
use sealtrace_intake::{Error, read_in_memory};

use crate::support::*;

fn random_file(rng: &mut Rng, layers: usize) -> Vec<u8> {
    if layers == 0 {
        let line = audit_line(1);
        let pieces =
            [&line[..], &line, "\n", "\r", "\0\0", "[", "]", "{\"hits\":", "{\"a\":1}", "}", ",", " "];
        let text: String = (0..rng.usize(..40)).map(|_| rng.choice(pieces).unwrap()).collect();
        return if rng.u8(..4) == 0 { utf16(&text, rng.bool()) } else { text.into_bytes() };
    }
    let (first, second) = (random_file(rng, layers - 1), random_file(rng, 0));
    let mut file = match rng.usize(..6) {
        4 => tar(&[&first, &second]),
        5 => streamed_zip(&[&first, &second], b"PK\x07\x08", 4),
        other => COMPRESSORS[other].1(&first),
    };
    let at = rng.usize(..file.len());
    match rng.u8(..6) {
        0 => file.truncate(at),
        1 => file[at] = rng.u8(..),
        _ => {}
    }
    file
}

#[test]
fn any_file_is_kept_whole_or_refused_for_having_no_records() {
    let mut sealed = 0;
    for seed in 0..1500 {
        let file = random_file(&mut Rng::with_seed(seed), seed as usize % 4);
        match read_in_memory(&file) {
            Ok(reading) => {
                assert_round_trip(&reading, &file);
                assert!(reading.records.iter().all(|(_, bytes)| (1..=MAX_RECORD).contains(&bytes.len())));
                sealed += 1;
            }
            Err(error) => assert!(matches!(error, Error::NoAuditRecords(_)), "seed {seed}: {error}"),
        }
    }
    assert!(sealed > 750, "{sealed}");
}

#[test]
fn records_do_not_depend_on_how_the_bytes_arrive() {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        // Long enough to outlast what is buffered to tell the format.
        let text: Vec<u8> = (0..200).flat_map(|_| random_file(&mut rng, 0)).collect();
        let text = [audit_log(0..2).as_bytes(), &text].concat();
        let file = match seed % 4 {
            0 => text,
            1 => gzip(&text),
            2 => tar(&[&text, &text]),
            _ => streamed_zip(&[&text, &text], b"", 8),
        };
        assert!(read_trickling(&file, rng).unwrap().records == read(&file).records, "seed {seed}");
    }
}
