//! A first pass over a file, which settles how its times are read.

use super::{Clock, ClockError, DateOrder, Unwrapped, unwrap};

pub struct Findings {
    pub clock: Clock,
    /// How many lines or documents hold audit records. With none, the file is no audit log.
    pub audit_records: u64,
    /// Sentences for the import report.
    pub assumptions: Vec<String>,
}

#[derive(Clone)]
pub struct Survey {
    clock: Clock,
    audit_records: u64,
}

impl Survey {
    pub fn new(timezone: Option<&str>, date_order: Option<DateOrder>) -> Result<Self, ClockError> {
        let timezone = timezone.map(|name| name.to_owned().try_into()).transpose()?.unwrap_or_default();
        Ok(Self { clock: Clock { timezone, date_order: date_order.unwrap_or_default() }, audit_records: 0 })
    }

    pub fn observe(&mut self, record: &[u8]) {
        if let Unwrapped::Line(_) | Unwrapped::Rebuilt(_) = unwrap(record, &self.clock) {
            self.audit_records += 1;
        }
    }

    pub fn finish(self) -> Findings {
        Findings { clock: self.clock, audit_records: self.audit_records, assumptions: Vec::new() }
    }
}
