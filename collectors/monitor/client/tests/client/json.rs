use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, UNIX_EPOCH};

use sealtrace_monitor_client::{Action, Event};
use serde_json::Value;

use crate::random;

fn exact_bytes(line: &Value, key: &str) -> Option<Vec<u8>> {
    let text = line.get(key)?.as_str()?;
    Some(line[format!("{key}_hex")].as_str().map_or(text.into(), |hex| hex::decode(hex).unwrap()))
}

#[test]
fn any_event_is_printable_and_loses_no_byte() {
    for mut rng in random::seeds() {
        let event = random::event(&mut rng);
        let text = event.to_json();
        assert!(text.bytes().all(|byte| matches!(byte, b' '..=b'~')), "{text:?}");
        let line: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(exact_bytes(&line, "data"), event.data);
        assert_eq!(exact_bytes(&line, "path"), event.path.map(|path| path.as_os_str().as_bytes().into()));
        assert_eq!(exact_bytes(&line, "command"), event.command.map(|name| name.as_bytes().into()));
        assert_eq!(line["inode"].as_u64(), event.file.map(|file| file.inode));
        assert_eq!(line["uid"].as_u64(), event.user.map(|user| user.real.into()));
        assert_eq!(line["withheld"].as_bool(), event.withheld.then_some(true));
    }
}

#[test]
fn each_day_of_two_centuries_has_its_date() {
    let (mut event, mut days) = (Event::new(Action::Open, 0), 0);
    for year in 1970..2170 {
        let leap = u64::from(year % 4 == 0 && year != 2100);
        for (month, length) in (1..).zip([31, 28 + leap, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]) {
            for day in 1..=length {
                event.time = Some(UNIX_EPOCH + Duration::new(days * 86_400 + 3723, 45));
                let expected = format!("\"{year}-{month:02}-{day:02}T01:02:03.000000045Z\"");
                assert!(event.to_json().contains(&expected), "{expected}");
                days += 1;
            }
        }
    }
}
