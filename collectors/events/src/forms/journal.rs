//! The records that journald takes from the kernel itself, as `journalctl` prints them:
//! `Feb 19 21:25:11 web1 audit[4411]: SYSCALL arch=…`. The stamp is gone; only the line's time is left.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;

use super::bytes::{as_name, is_number, split_once, word};
use super::clock::offset;
use super::damage::Ending;
use super::dates::{millis_of_fraction, month, time_of_day};
use super::doubts::Doubt;
use super::envelope::Envelope;
use super::header::type_number;
use super::reading::Reading;
use super::sequence::NO_SERIAL;
use crate::line::{Line, OwnedLine, Record, Stamp};
use crate::text::unsigned;
use crate::vocabulary::record_type_number;

pub fn read(reading: &mut Reading<'_>, envelope: &Envelope<'_>, ending: Ending) -> Option<OwnedLine> {
    let (kind, body) = word(envelope.message);
    if envelope.tag != b"audit" || record_type_number(as_name(kind)).or_else(|| type_number(kind)).is_none() {
        return None;
    }
    let Some(stamp) = millis(reading, envelope.time).and_then(|millis| Stamp::new(millis, 0)) else {
        reading.doubts.raise(Doubt::UnreadJournal);
        return None;
    };
    reading.doubts.raise(Doubt::NoSerial);
    let line = Line { node: None, stamp, record: Record::new(kind, body) };
    let mut line = reading.line(line, ending).into_lines().pop()?;
    line.record.enriched = NO_SERIAL.into();
    Some(line)
}

fn millis(reading: &mut Reading<'_>, time: &[u8]) -> Option<i64> {
    let words: Vec<_> = time.split(|&byte| byte == b' ').filter(|word| !word.is_empty()).collect();
    let local = match words[..] {
        [only] => return iso_millis(reading, only).or_else(|| epoch_millis(only)),
        [_weekday, date, time, zone] if !is_number(date) => {
            let local = as_name(date).parse::<Date>().ok()?.to_datetime(time_of_day(time)?);
            // Abbreviations such as IST name several zones.
            match offset(if matches!(zone, b"UTC" | b"GMT") { b"Z" } else { zone }) {
                Some(offset) => return Some(offset.to_timestamp(local).ok()?.as_millisecond()),
                None => local,
            }
        }
        [name, day, time] => {
            reading.doubts.raise(Doubt::NoYear);
            let date = nearest_date(month(name)?, unsigned(day, 10)?.try_into().ok()?, reading.clock.near?)?;
            date.to_datetime(time_of_day(time)?)
        }
        _ => return None,
    };
    reading.local_millis(local.into())
}

/// Reads ISO 8601; without an offset, by the clock's zone.
pub fn iso_millis(reading: &mut Reading<'_>, text: &[u8]) -> Option<i64> {
    match as_name(text).parse::<Timestamp>() {
        Ok(time) => Some(time.as_millisecond()),
        Err(_) if text.contains(&b'-') => {
            reading.local_millis(as_name(text).parse::<DateTime>().ok()?.into())
        }
        Err(_) => None,
    }
}

fn epoch_millis(text: &[u8]) -> Option<i64> {
    let (seconds, fraction) = split_once(text, ".")?;
    i64::try_from(unsigned(seconds, 10)?).ok()?.checked_mul(1000)?.checked_add(millis_of_fraction(fraction)?)
}

fn nearest_date(month: i8, day: i8, near: i64) -> Option<Date> {
    let near = TimeZone::UTC.to_datetime(Timestamp::from_second(near).ok()?).date();
    let dates = (-4..=1).filter_map(|years| Date::new(near.year() + years, month, day).ok());
    dates.min_by_key(|date| date.duration_since(near).abs())
}
