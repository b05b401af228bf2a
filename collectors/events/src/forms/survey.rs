//! A first pass over a file, which settles how its times are read and says what had to be assumed.

use jiff::Timestamp;
use jiff::civil::Date;

use super::dates::PrintedTime;
use super::doubts::Doubt;
use super::reading::Reading;
use super::{Clock, ClockError, DateOrder, Unwrapped, Zone};

/// In order of preference: the C locale prints the month first, and hardly any a short year first.
const ORDERS: [DateOrder; 3] = [DateOrder::MonthFirst, DateOrder::DayFirst, DateOrder::YearFirst];

/// A date that is closest to this many seconds ago lies in the past year, or tomorrow in another zone.
const NEARLY_HALF_A_YEAR: i64 = 181 * 86_400;

pub struct Findings {
    pub clock: Clock,
    /// How many lines or documents hold audit records. With none, the file is no audit log.
    pub audit_records: u64,
    /// Sentences for the import report.
    pub assumptions: Vec<String>,
}

/// How the file's dates fare when read in one order.
#[derive(Clone, Copy, Default)]
struct Fit {
    impossible: u64,
    /// Written as no locale with this order writes them.
    unusual: u64,
    in_clock_change: u64,
    span: Option<(Date, Date)>,
}

#[derive(Clone)]
pub struct Survey {
    clock: Clock,
    zone_given: bool,
    order_given: Option<DateOrder>,
    audit_records: u64,
    doubts: [u64; Doubt::ALL.len()],
    fits: [Fit; ORDERS.len()],
    needs_order: bool,
    /// The time of a record that gave its year.
    dated_millis: Option<i64>,
}

impl Survey {
    pub fn new(timezone: Option<&str>, date_order: Option<DateOrder>) -> Result<Self, ClockError> {
        let zone: Option<Zone> = timezone.map(|name| name.to_owned().try_into()).transpose()?;
        Ok(Self {
            zone_given: zone.is_some(),
            clock: Clock {
                timezone: zone.unwrap_or_default(),
                date_order: date_order.unwrap_or_default(),
                near: Some(Timestamp::now().as_second() - NEARLY_HALF_A_YEAR),
            },
            order_given: date_order,
            audit_records: 0,
            doubts: Default::default(),
            fits: Default::default(),
            needs_order: false,
            dated_millis: None,
        })
    }

    /// Returns what [`unwrap`](super::unwrap) will, unless that depends on the clock that is yet to be settled.
    #[inline]
    pub fn observe<'a>(&mut self, record: &'a [u8]) -> Option<Unwrapped<'a>> {
        let mut reading = Reading::new(&self.clock);
        let (unwrapped, doubts) = (reading.record(record), reading.doubts);
        let stamp = match &unwrapped {
            Unwrapped::Line(line) => Some(line.stamp),
            Unwrapped::Rebuilt(lines) => lines.first().map(|line| line.stamp),
            Unwrapped::Filler | Unwrapped::Unparsed => None,
        };
        // A date that the provisional order cannot read may be readable in the final one.
        let is_readable = |time: PrintedTime| ORDERS.iter().any(|&order| time.read(order).is_some());
        self.audit_records += u64::from(stamp.is_some() || doubts.time.is_some_and(is_readable));
        if let Some(stamp) = stamp.filter(|_| !doubts.has(Doubt::NoYear) && !doubts.has(Doubt::NoTime)) {
            self.dated_millis = Some(stamp.millis);
        }
        if doubts.is_empty() {
            return Some(unwrapped);
        }
        for doubt in Doubt::ALL {
            self.doubts[doubt as usize] += u64::from(doubts.has(doubt));
        }
        if let Some(time) = doubts.time.filter(|&time| is_readable(time)) {
            self.try_orders(time);
        }
        (!doubts.has(Doubt::NoZone) && !doubts.has(Doubt::NoYear)).then_some(unwrapped)
    }

    fn try_orders(&mut self, time: PrintedTime) {
        self.needs_order |= time.needs_order();
        for (fit, order) in self.fits.iter_mut().zip(ORDERS) {
            let Some(read) = time.read(order) else {
                fit.impossible += 1;
                continue;
            };
            fit.unusual += u64::from(order == DateOrder::MonthFirst && !time.may_be_month_first());
            fit.in_clock_change += u64::from(self.clock.timezone.is_ambiguous(read));
            let (first, last) = fit.span.unwrap_or((read.date(), read.date()));
            fit.span = Some((first.min(read.date()), last.max(read.date())));
        }
    }

    pub fn finish(mut self) -> Findings {
        self.clock.date_order = self.best_order();
        self.clock.near = match self.doubts[Doubt::NoYear as usize] {
            0 => None,
            _ => self.dated_millis.map(|millis| millis / 1000).or(self.clock.near),
        };
        let of_doubts = Doubt::ALL.into_iter().filter_map(|doubt| self.about(doubt));
        let assumptions =
            self.about_order().into_iter().chain(self.about_clock_changes()).chain(of_doubts).collect();
        Findings { clock: self.clock, audit_records: self.audit_records, assumptions }
    }

    fn fit(&self, order: DateOrder) -> &Fit {
        &self.fits[order as usize]
    }

    /// Of the orders that can read the most dates: the one asked for, or else the one that keeps them closest.
    fn best_order(&self) -> DateOrder {
        let rank = |&order: &DateOrder| {
            let fit = self.fit(order);
            let length = fit.span.map(|(first, last)| last.duration_since(first));
            (
                fit.impossible,
                Some(order) != self.order_given,
                order == DateOrder::YearFirst,
                fit.unusual,
                length,
            )
        };
        ORDERS.into_iter().min_by_key(rank).unwrap_or_default()
    }

    fn about_order(&self) -> Option<String> {
        let order = self.clock.date_order;
        let (first, _) =
            self.fit(order).span.filter(|_| self.needs_order && self.order_given != Some(order))?;
        let (name, rival) = match order {
            DateOrder::MonthFirst => ("month first", DateOrder::DayFirst),
            DateOrder::DayFirst => ("day first", DateOrder::MonthFirst),
            DateOrder::YearFirst => ("year first", DateOrder::DayFirst),
        };
        let (chosen, rival) = (self.fit(order), self.fit(rival));
        let reason = if self.order_given.is_some() {
            "since some do not exist in the order given with --date-order"
        } else if rival.impossible > chosen.impossible || rival.unusual > 0 || rival.span == chosen.span {
            "as the file shows"
        } else {
            "which is assumed, since the file does not settle it; if that is wrong, import with --date-order"
        };
        Some(format!("Dates were read {name} (the earliest is {first}), {reason}."))
    }

    fn about_clock_changes(&self) -> Option<String> {
        let count = self.fit(self.clock.date_order).in_clock_change;
        (count > 0).then(|| {
            format!(
                "A change of the clocks in {} repeated or skipped the time of {}; the offset before the change \
                 was assumed, so they may be an hour off.",
                self.clock.timezone.name(),
                lines(count)
            )
        })
    }

    fn about(&self, doubt: Doubt) -> Option<String> {
        let lines = Some(self.doubts[doubt as usize]).filter(|&count| count > 0).map(lines)?;
        Some(match doubt {
            Doubt::NoZone if self.zone_given => return None,
            Doubt::NoZone => {
                "Times have no time zone, so UTC was assumed; if that is wrong, import with --timezone."
                    .into()
            }
            Doubt::NoYear if self.dated_millis.is_some() => {
                format!("The year is missing from {lines}, and was assumed from the file's other records.")
            }
            Doubt::NoYear => format!(
                "The year is missing from {lines}, so the twelve months before this import were assumed; \
                 `journalctl -o json` keeps it."
            ),
            Doubt::NoTime => format!("The time is missing from {lines}, so 1970-01-01 stands in for it."),
            Doubt::NoSerial => format!(
                "The serial is missing from {lines}, so records were joined into events by their order, loss \
                 cannot be detected, and a trace may miss a flow between overlapping calls; `journalctl -o json` \
                 keeps it."
            ),
            Doubt::Interpreted => {
                "`ausearch -i` drops some ids and flags, and unless the log was ENRICHED its \
                 user names are those of the machine that ran it; `ausearch --raw` keeps everything."
                    .into()
            }
            Doubt::AmbiguousSplit => format!(
                "In {lines}, an unquoted argument holds text like the start of another, so the border between \
                 the two was assumed."
            ),
            Doubt::FromFields => format!(
                "The original records are missing from {lines} of JSON, so they were rebuilt from the fields \
                 that the shipper kept."
            ),
            Doubt::UnreadPart => format!("Only a part of {lines} could be read."),
            Doubt::CutValue => {
                format!("The last value of {lines} may have been cut short, so it was left out.")
            }
            Doubt::UnendedTitle => {
                "A line without a line break ends in a process title, which may be cut short.".into()
            }
            Doubt::UnreadJournal => format!(
                "The journal's audit records in {lines} have no readable time; export them with `journalctl -o json`."
            ),
        })
    }
}

fn lines(count: u64) -> String {
    if count == 1 { "1 line".into() } else { format!("{count} lines") }
}
