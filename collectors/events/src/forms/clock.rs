//! How to read times that were printed without a zone, in a locale's order.

use std::str::FromStr;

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
fn offset(text: &[u8]) -> Option<Offset> {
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
