use super::*;
use crate::forms::DateOrder;
use crate::forms::sequence::lacks_serial;

const MILLIS: i64 = 1_740_000_311_250;

fn line(time: &str) -> String {
    format!("type=CWD msg=audit({time}:311) : cwd=/ \n")
}

/// The first record's time, and what was assumed.
fn read(records: &[String], zone: Option<&str>, order: Option<DateOrder>) -> (i64, String) {
    let findings = survey(Survey::new(zone, order).unwrap(), records);
    assert_eq!(findings.audit_records, records.len() as u64);
    let lines = unwrap(records[0].as_bytes(), &findings.clock).into_lines();
    (lines[0].stamp.millis, findings.assumptions.join("\n"))
}

#[test]
fn dates_that_settle_their_order_are_read_in_it() {
    for date in [
        "02/19/25",
        "02/19/2025",
        "19/02/25",
        "19/2/2025",
        "19.02.2025",
        "19.02.2025.",
        "19. 02. 25",
        "19-02-25",
        "2025-02-19",
        "2025年02月19日",
        "Wednesday 19 Feb 2025",
        "19 February, 2025",
    ] {
        let (millis, assumed) = read(&[line(&format!("{date} 21:25:11.250"))], Some("UTC"), None);
        assert_eq!(millis, MILLIS, "{date}");
        assert!(!assumed.contains("assumed"), "{date}: {assumed}");
    }
}

#[test]
fn one_date_settles_the_order_of_all() {
    let (millis, assumed) = read(&[line("03/02/25 00:00:00.000"), line("13/02/25 00:00:00.000")], None, None);
    assert_eq!(millis, 1_738_540_800_000);
    assert!(assumed.contains("day first (the earliest is 2025-02-03), as the file shows"), "{assumed}");
}

#[test]
fn an_open_order_is_named_unless_given() {
    let records = [line("03/02/25 00:00:00.000")];
    assert!(
        read(&records, None, None).1.contains("month first (the earliest is 2025-03-02), which is assumed")
    );
    let (millis, assumed) = read(&records, None, Some(DateOrder::DayFirst));
    assert_eq!((millis, assumed.contains("Dates")), (1_738_540_800_000, false));
    assert_eq!(read(&[line("25/02/19 21:25:11.250")], None, Some(DateOrder::YearFirst)).0, MILLIS);
}

#[test]
fn an_order_that_cannot_be_is_overruled_aloud() {
    let (millis, assumed) = read(&[line("02/19/25 21:25:11.250")], None, Some(DateOrder::DayFirst));
    assert_eq!((millis, assumed.contains("do not exist in the order given")), (MILLIS, true));
}

#[test]
fn the_zone_is_used_or_its_absence_named() {
    let records = [line("02/19/25 22:25:11.250")];
    let (millis, assumed) = read(&records, Some("Europe/Berlin"), None);
    assert_eq!((millis, assumed.contains("zone")), (MILLIS, false));
    assert!(read(&records, None, None).1.contains("UTC was assumed"));
}

#[test]
fn a_repeated_hour_is_named() {
    let (millis, assumed) = read(&[line("10/26/25 02:30:00.000")], Some("Europe/Berlin"), None);
    assert_eq!((millis, assumed.contains("change of the clocks")), (1_761_438_600_000, true));
}

#[test]
fn impossible_dates_are_unparsed() {
    for time in [
        "31/31/25 00:00:00.000",
        "02/19/25 25:00:00.000",
        "19/02/2568 00:00:00.000",
        "19 févr 2025 00:00:00.000",
    ] {
        assert!(is_unparsed(line(time)), "{time}");
    }
}

#[test]
fn the_journals_text_gives_a_time_but_no_serial() {
    for time in [
        "2025-02-19T22:25:11.250000+0100",
        "2025-02-19T22:25:11.250000+01:00",
        "1740000311.250000",
        "Wed 2025-02-19 21:25:11.250 UTC",
        "Wed 2025-02-19 22:25:11.250 CET",
        "Feb 19 22:25:11.250000",
    ] {
        let dated = "Feb 17 10:00:00 web1 kernel: audit: type=1400 audit(1739782800.000:9): res=1\n";
        let records = [format!("{time} web1 audit[4411]: SYSCALL arch=c000003e pid=4411\n"), dated.into()];
        let (millis, assumed) = read(&records, Some("Europe/Berlin"), None);
        assert_eq!((millis, assumed.contains("serial is missing from 1 line")), (MILLIS, true), "{time}");
        assert_eq!(assumed.contains("year is missing"), time.starts_with("Feb"));
    }
    let lines = unwrap(b"1.000 web1 audit: AUDIT1323 fd=3\n", &Clock::default()).into_lines();
    assert!(lines[0].record.kind == b"MMAP" && lacks_serial(&lines[0].record.as_record()));
}

#[test]
fn without_any_year_the_past_twelve_months_are_assumed() {
    let now = jiff::Timestamp::now().as_millisecond();
    for month in ["Jan", "Apr", "Jul", "Oct"] {
        let (millis, assumed) =
            read(&[format!("{month} 15 12:00:00 web1 audit: CWD cwd=\"/\"\n")], None, None);
        assert!((-3..366).contains(&((now - millis) / 86_400_000)) && assumed.contains("twelve months"));
    }
}

#[test]
fn a_journal_line_with_only_an_uptime_is_unparsed_with_advice() {
    let line = "[   12.345678] web1 audit[1]: SERVICE_START pid=1\n";
    assert!(is_unparsed(line) && assumptions(&[line]).contains("journalctl -o json"));
}
