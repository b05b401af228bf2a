//! Dates as locales print them.

use jiff::civil::{Date, DateTime, Time};

use super::DateOrder;
use super::bytes::{position_in, split_once};
use crate::text::unsigned;

/// A time whose date may be readable in more than one order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PrintedTime {
    numbers: [i16; 3],
    shape: Shape,
    time: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shape {
    /// The numbers are year, month and day, whatever order is asked for.
    Settled,
    /// Every order is in use with slashes.
    Slashes,
    /// No locale puts the month first with dots or dashes.
    Other,
}

impl From<DateTime> for PrintedTime {
    fn from(time: DateTime) -> Self {
        let numbers = [time.year(), time.month().into(), time.day().into()];
        Self { numbers, shape: Shape::Settled, time: time.time() }
    }
}

impl PrintedTime {
    /// Reads strftime's `%x %T`, with or without a fraction.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (date, time) = text.split_at(memchr::memrchr(b' ', text)?);
        let time = time_of_day(&time[1..])?;
        let mut groups = date.split(|byte| !byte.is_ascii_digit()).filter(|digits| !digits.is_empty());
        let mut next = || i16::try_from(unsigned(groups.next()?, 10)?).ok();
        let (numbers, shape) = match (next()?, next()?, next(), next()) {
            (day, year, None, None) => {
                let month = date.split(|byte| !byte.is_ascii_alphabetic()).find_map(month)?;
                ([year, month.into(), day], Shape::Settled)
            }
            (year @ 1000.., month, Some(day), None) => ([year, month, day], Shape::Settled),
            (first, second, Some(third), None) => {
                ([first, second, third], if date.contains(&b'/') { Shape::Slashes } else { Shape::Other })
            }
            _ => return None,
        };
        Some(Self { numbers, shape, time })
    }

    /// `None` if the date does not exist in that order.
    pub fn read(&self, order: DateOrder) -> Option<DateTime> {
        let [first, second, third] = self.numbers;
        let (year, month, day) = match (self.shape, order) {
            (Shape::Settled, _) | (_, DateOrder::YearFirst) => (first, second, third),
            (_, DateOrder::MonthFirst) => (third, first, second),
            (_, DateOrder::DayFirst) => (third, second, first),
        };
        let year = match year {
            ..69 => year + 2000,
            69..100 => year + 1900,
            _ => year,
        };
        Some(Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()?.to_datetime(self.time))
    }

    pub fn needs_order(&self) -> bool {
        self.shape != Shape::Settled
    }

    pub fn may_be_month_first(&self) -> bool {
        self.shape != Shape::Other
    }
}

/// Reads `21:25:11`, with or without a fraction.
pub fn time_of_day(text: &[u8]) -> Option<Time> {
    let (whole, fraction) = split_once(text, ".").unwrap_or((text, b"0"));
    let [_, _, b':', _, _, b':', _, _] = whole else { return None };
    let part = |at: usize| unsigned(&whole[at..at + 2], 10).map(|number| number as i8);
    Time::new(part(0)?, part(3)?, part(6)?, millis_of_fraction(fraction)? as i32 * 1_000_000).ok()
}

pub fn millis_of_fraction(digits: &[u8]) -> Option<i64> {
    unsigned(digits, 10)?;
    Some((0..3).fold(0, |millis, at| millis * 10 + digits.get(at).map_or(0, |digit| i64::from(digit - b'0'))))
}

/// The number of an English month, whole or shortened.
pub fn month(name: &[u8]) -> Option<i8> {
    const SHORT: &str = "jan feb mar apr may jun jul aug sep oct nov dec";
    const LONG: &str =
        "january february march april may june july august september october november december";
    let name = name.to_ascii_lowercase();
    position_in(SHORT, &name).or_else(|| position_in(LONG, &name)).map(|index| index as i8 + 1)
}
