use fastrand::Rng;
use sealtrace_evidence::Kind;
use sealtrace_intake::SealedAs;
use sealtrace_intake::limits::MAX_RECORD;

use crate::support::*;

#[test]
fn a_plain_file_is_sealed_as_its_lines_alone() {
    let reading = read(audit_log(0..3));
    assert_eq!(reading.manifest.files[0].sealed_as, SealedAs::Lines);
    let kinds: Vec<_> = reading.records.iter().map(|(kind, _)| *kind).collect();
    assert_eq!(kinds, [Kind::LINE, Kind::LINE, Kind::LINE, Kind::MANIFEST]);
    assert_eq!(warnings(&reading), "");
}

#[test]
fn every_line_end_is_found_and_kept() {
    for end in ["\n", "\r\n", "\r"] {
        let lines: Vec<_> = (0..5000).map(|serial| audit_line(serial).replace('\n', end)).collect();
        assert!(texts(&read(lines.concat())) == lines, "{end:?}");
    }
}

#[test]
fn a_carriage_return_in_logged_text_forges_no_record() {
    let forged = format!("{}\r{}", audit_line(1).trim_end(), audit_line(2));
    assert_eq!(texts(&read(&forged)), [&forged[..]]);
    assert_eq!(texts(&read(forged.repeat(2))).len(), 2);
}

#[test]
fn a_run_of_nuls_ends_the_line_that_a_crash_broke_off() {
    let reading = read(format!("{}type=CW\0\0\0{}a\0b\n", audit_line(1), audit_line(2)));
    assert_eq!(texts(&reading), [&audit_line(1), "type=CW\0\0\0", &audit_line(2), "a\0b\n"]);
    assert!(warnings(&reading).contains("NUL"));
}

#[test]
fn the_record_after_a_hole_of_any_length_stands_alone() {
    for length in [2, 4096, MAX_RECORD - 1, MAX_RECORD, MAX_RECORD + 1, 5 * MAX_RECORD + 7] {
        let records = records(&read("\0".repeat(length) + &audit_line(1)));
        assert_eq!(records.last().unwrap(), &(Kind::LINE, audit_line(1)), "{length}");
        assert!(records.iter().all(|(kind, text)| *kind == Kind::LINE && text.len() <= MAX_RECORD));
    }
}

#[test]
fn a_cut_last_line_is_kept_and_reported() {
    let reading = read(audit_line(1) + "type=CWD msg=au");
    assert_eq!(texts(&reading)[1], "type=CWD msg=au");
    assert!(warnings(&reading).contains("last line"));
}

#[test]
fn an_oversized_line_continues_in_further_records() {
    for (length, parts) in
        [(MAX_RECORD, 0), (MAX_RECORD + 1, 1), (2 * MAX_RECORD, 1), (3 * MAX_RECORD + 9, 3)]
    {
        let records = records(&read("x".repeat(length - 1) + "\n" + &audit_line(1)));
        let kinds: Vec<_> = records.iter().map(|(kind, _)| *kind).collect();
        assert_eq!(kinds, [vec![Kind::LINE_PART; parts], vec![Kind::LINE; 2]].concat(), "{length}");
    }
}

#[test]
fn the_first_audit_record_may_come_very_late() {
    let syslog = "Nov 14 22:13:20 web cron[1]: nothing to see\n".repeat(200_000) + &audit_line(1);
    assert_eq!(texts(&read(&syslog)).len(), 200_001);
    assert_eq!(texts(&read(zstandard(syslog.as_bytes()))).len(), 200_001);
}

#[test]
fn nothing_of_a_skipped_member_is_sealed_as_a_line() {
    let reading = read(tar(&[b"hello\n", audit_line(1).as_bytes(), b"", b"LPKSHHRH"]));
    assert_eq!(reading.records.iter().filter(|(kind, _)| *kind == Kind::LINE).count(), 1);
    let reasons: Vec<_> = reading.manifest.skipped.iter().map(|skipped| &skipped.reason[..8]).collect();
    assert_eq!(reasons, ["holds no", "is empty", "is a bin"]);
}

#[test]
fn a_refusal_names_its_cause() {
    assert!(refusal("").starts_with("The file input is empty; "));
    assert!(refusal("hello\n").starts_with("The file input holds no audit record; "));
    assert!(refusal(format!("LPKSHHRH\n{}", audit_line(1))).contains("journalctl"));
    assert!(refusal(&gzip(audit_line(1).as_bytes())[..12]).contains("cut short"));
}

#[test]
fn marks_and_wide_encodings_give_the_same_lines() {
    let text = audit_log(0..3000).replace("home", "h\u{f6}me\u{1f600}");
    let marked = format!("\u{feff}{text}");
    let mut files = vec![marked.clone().into_bytes()];
    for text in [&text, &marked] {
        files.extend([utf16(text, false), utf16(text, true)]);
        files.push(text.chars().flat_map(|character| u32::from(character).to_le_bytes()).collect());
        files.push(text.chars().flat_map(|character| u32::from(character).to_be_bytes()).collect());
    }
    for (number, file) in files.iter().enumerate() {
        let lines = texts(&read(file)).concat();
        assert!(lines == text, "{number}");
        assert!(texts(&read_trickling(file, Rng::with_seed(1)).unwrap()).concat() == text, "{number}");
    }
}

#[test]
fn broken_utf16_loses_nothing() {
    let file = [utf16(&audit_line(1), false), vec![0x00, 0xd8, b'a', 0, b'z']].concat();
    assert_eq!(read(file).records[1], (Kind::LINE, b"\xed\xa0\x80az".to_vec()));
}
