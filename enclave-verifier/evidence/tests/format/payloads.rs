use sealtrace_evidence::{Gap, GapCause, Lifecycle, LogId};

#[test]
fn a_gap_has_its_layout() {
    for (lost, bytes) in [(Some(258), "0002000000000000010278"), (None, "0002ffffffffffffffff78")] {
        let gap = Gap { cause: GapCause::AUDIT_BACKLOG, lost, detail: "x".into() };
        assert_eq!(hex::encode(gap.encode()), bytes);
        assert_eq!(Gap::decode(&gap.encode()), Ok(gap));
    }
    assert!(Gap::decode(&[0; 9]).is_err());
}

#[test]
fn a_lifecycle_event_has_its_layout() {
    assert_eq!(Lifecycle::RECOVERY.encode(b"x"), b"\0\x03x");
    assert_eq!(Lifecycle::decode(b"\0\x02"), Ok((Lifecycle::CLEAN_STOP, &b""[..])));
    assert!(Lifecycle::decode(b"\0").is_err());
}

#[test]
fn an_id_has_one_spelling() {
    let text = "0a".repeat(32);
    assert_eq!(text.parse(), Ok(LogId([10; 32])));
    assert_eq!(LogId([10; 32]).to_string(), text);
    for other in [text.to_uppercase(), text[2..].to_owned(), format!("{text}0a"), "é".repeat(32)] {
        assert!(other.parse::<LogId>().is_err());
    }
}
