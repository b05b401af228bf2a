//! How to read times that were printed without a zone, in a locale's order.

use std::str::FromStr;

use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Serialize};

use crate::text::unsigned;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ClockError {
    #[error("{0:?} is not a time zone; give a name such as Europe/Berlin or an offset such as +02:00")]
    UnknownZone(String),
    #[error("{0:?} is not a date order; give mdy, dmy or ymd")]
    UnknownOrder(String),
}

/// Sealed in manifests, so its serialised form never changes; new fields need defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Clock {
    pub timezone: Zone,
    pub date_order: DateOrder,
    /// Seconds since 1970. A date without a year gets the year that brings it closest to this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub near: Option<i64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum DateOrder {
    #[default]
    #[serde(rename = "mdy")]
    MonthFirst,
    #[serde(rename = "dmy")]
    DayFirst,
    #[serde(rename = "ymd")]
    YearFirst,
}

impl FromStr for DateOrder {
    type Err = ClockError;

    fn from_str(text: &str) -> Result<Self, ClockError> {
        match text.to_ascii_lowercase().as_str() {
            "mdy" => Ok(Self::MonthFirst),
            "dmy" => Ok(Self::DayFirst),
            "ymd" => Ok(Self::YearFirst),
            _ => Err(ClockError::UnknownOrder(text.into())),
        }
    }
}

/// An IANA name or a fixed offset. The rules come from the bundled database, never from the machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Zone {
    name: String,
    rules: TimeZone,
}

impl Zone {
    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// Milliseconds since 1970. Of a time that the clocks showed twice, the earlier.
    pub(super) fn millis(&self, time: DateTime) -> Option<i64> {
        Some(self.rules.to_timestamp(time).ok()?.as_millisecond())
    }

    /// Whether a change of the clocks repeated or skipped this time.
    pub(super) fn is_ambiguous(&self, time: DateTime) -> bool {
        self.rules.to_ambiguous_timestamp(time).is_ambiguous()
    }
}

impl Default for Zone {
    fn default() -> Self {
        Self { name: "UTC".into(), rules: TimeZone::UTC }
    }
}

impl TryFrom<String> for Zone {
    type Error = ClockError;

    fn try_from(name: String) -> Result<Self, ClockError> {
        match offset(name.as_bytes()).map(TimeZone::fixed).or_else(|| TimeZone::get(&name).ok()) {
            Some(rules) => Ok(Self { name, rules }),
            None => Err(ClockError::UnknownZone(name)),
        }
    }
}

impl From<Zone> for String {
    fn from(zone: Zone) -> Self {
        zone.name
    }
}

/// Reads `Z`, `+02`, `+0200` or `+02:00`. `UTC+2` is refused: POSIX and people disagree on its sign.
pub(super) fn offset(text: &[u8]) -> Option<Offset> {
    let (sign, digits) = match text {
        b"Z" => return Some(Offset::UTC),
        [b'+', digits @ ..] => (1, digits),
        [b'-', digits @ ..] => (-1, digits),
        _ => return None,
    };
    let (hours, minutes) = match digits {
        [_] | [_, _] => (digits, &b"0"[..]),
        [_, _, _, _] => digits.split_at(2),
        [_, _, b':', _, _] => (&digits[..2], &digits[3..]),
        _ => return None,
    };
    let (hours, minutes) = (unsigned(hours, 10)?, unsigned(minutes, 10).filter(|&minutes| minutes < 60)?);
    Offset::from_seconds(sign * (hours * 3600 + minutes * 60) as i32).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sealed_clocks_stay_readable() {
        let sealed = r#"{"timezone":"Europe/Berlin","date_order":"dmy","near":1700000000}"#;
        let clock: Clock = serde_json::from_str(sealed).unwrap();
        assert_eq!(serde_json::to_string(&clock).unwrap(), sealed);
        assert_eq!(serde_json::from_str::<Clock>("{}").unwrap(), Clock::default());
    }

    #[test]
    fn zones_are_names_or_plain_offsets() {
        let noon =
            |name: &str| Zone::try_from(name.to_owned()).ok()?.millis("1970-01-01T12:00".parse().ok()?);
        assert_eq!(noon("Asia/Kolkata"), Some(23_400_000));
        assert_eq!(noon("+05:30"), noon("Asia/Kolkata"));
        assert_eq!(noon("-0100"), Some(46_800_000));
        for refused in ["", "UTC+2", "+02:60", "Mars/Olympus", "../etc/passwd"] {
            assert_eq!(noon(refused), None, "{refused}");
        }
    }
}
