use sealtrace_intake::limits::MAX_NESTING;

use crate::support::*;

#[test]
fn appended_streams_and_padding_are_read() {
    let (first, second) = (audit_log(0..100), audit_log(100..200));
    for (name, compress) in COMPRESSORS {
        let parts = [compress(first.as_bytes()), compress(b""), vec![0; 8], compress(second.as_bytes())];
        let reading = read(parts.concat());
        assert_eq!(texts(&reading).concat(), audit_log(0..200), "{name}");
        assert_eq!(warnings(&reading), "", "{name}");
    }
}

#[test]
fn a_truncated_file_keeps_what_is_readable_and_says_so() {
    let log = audit_log(0..20_000);
    for (name, compress) in COMPRESSORS {
        let packed = compress(log.as_bytes());
        for length in [packed.len() * 2 / 3, packed.len() - 1] {
            let reading = read(&packed[..length]);
            let kept = texts(&reading).concat();
            assert!(log.starts_with(&kept) && kept.len() > log.len() / 2, "{name}");
            assert!(warnings(&reading).contains(&format!("{name} stream that is cut short")), "{name}");
        }
    }
}

#[test]
fn corruption_is_reported_and_what_precedes_it_is_kept() {
    let log = audit_log(0..20_000);
    for (name, compress) in COMPRESSORS {
        let mut packed = compress(log.as_bytes());
        let at = packed.len() * 3 / 4;
        packed[at] ^= 0x55;
        let reading = read(packed);
        assert!(texts(&reading).concat().starts_with(&log[..log.len() / 2]), "{name}");
        assert!(warnings(&reading).contains(name), "{name}");
    }
}

#[test]
fn text_after_the_stream_is_not_passed_over_in_silence() {
    let reading = read([gzip(audit_line(1).as_bytes()), audit_line(2).into_bytes()].concat());
    assert!(warnings(&reading).contains("other data after the end"));
}

#[test]
fn nesting_meets_its_limit() {
    let nested = |layers| (0..layers).fold(audit_line(1).into_bytes(), |inner, _| gzip(&inner));
    assert_eq!(texts(&read(nested(MAX_NESTING))), [audit_line(1)]);
    assert!(refusal(nested(MAX_NESTING + 1)).contains("more than 8 layers"));
}

#[test]
fn a_bomb_meets_its_limit_in_any_layer() {
    let bomb = zstandard(&vec![b'x'; 16 << 20]).repeat(1000);
    for file in [bomb.clone(), gzip(&bomb), tar(&[audit_line(1).as_bytes(), &bomb])] {
        assert!(refusal(file).contains("limit for decompression bombs"));
    }
}

#[test]
fn zip_descriptors_of_every_shape_are_found() {
    let log = audit_log(0..3000);
    for signature in [&b"PK\x07\x08"[..], b""] {
        for width in [4, 8] {
            let inner = streamed_zip(&[log.as_bytes()], signature, width);
            let reading = read(streamed_zip(&[b"", &inner, log.as_bytes()], signature, width));
            assert!(texts(&reading).concat() == log.repeat(2), "{signature:?} {width}");
            assert_eq!(warnings(&reading), "", "{signature:?} {width}");
        }
    }
}

#[test]
fn no_cut_of_an_archive_loses_a_line_in_silence() {
    let log = audit_log(0..4);
    let members = [log.as_bytes(); 3];
    for archive in [tar(&members), streamed_zip(&members, b"PK\x07\x08", 4)] {
        for length in 600..archive.len() {
            let reading = read(&archive[..length]);
            assert!(texts(&reading).concat() == log.repeat(3) || !warnings(&reading).is_empty(), "{length}");
        }
    }
}

#[test]
fn members_after_a_damaged_header_are_still_read() {
    let log = audit_line(1);
    let mut archive = tar(&[log.as_bytes(); 3]);
    archive[1024] ^= 1;
    let reading = read(archive);
    assert_eq!(texts(&reading).len(), 2);
    assert!(warnings(&reading).contains("1024 bytes that belong to no readable member"));
}
