//! The eBPF probe as a source. It numbers the entries, as the kernel's audit numbers its events.

use std::time::Duration;

use jiff::Timestamp;
use sealtrace_probe::{Options, Probe};
use sealtrace_signer::now_micros;
use sealtrace_templates::TemplateSet;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Item, Positions, Source, Start};
use crate::error::Result;
use crate::scope::Scope;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProbePosition {
    pub boot: String,
    /// The last one given out or skipped.
    pub serial: u32,
    /// In microseconds since 1970. The log holds nothing that a probe saw later.
    pub watched_until: i64,
}

pub struct ProbeSource {
    probe: Probe,
    options: Options,
    attached_at: i64,
    detached_at: Option<i64>,
    is_drained: bool,
    boot: String,
    serial: u32,
    earlier: Option<ProbePosition>,
}

impl ProbeSource {
    /// Needs privileges.
    pub fn attach(options: Options) -> Result<Self> {
        Ok(Self {
            probe: Probe::start(options.clone())?,
            options,
            attached_at: now_micros(),
            detached_at: None,
            is_drained: false,
            boot: crate::kernel::boot_id()?,
            serial: 0,
            earlier: None,
        })
    }

    pub fn after(self, earlier: Option<ProbePosition>) -> Self {
        let serial = earlier.as_ref().filter(|earlier| earlier.boot == self.boot).map_or(0, |at| at.serial);
        Self { serial, earlier, ..self }
    }

    fn unwatched(&self) -> String {
        let time = |micros| format!("{:.3}", Timestamp::from_microsecond(micros).unwrap_or_default());
        let now = time(self.attached_at);
        let Some(earlier) = &self.earlier else { return format!("no probe watched before {now}") };
        let reboot = if earlier.boot == self.boot { "" } else { ", and the host restarted in that time" };
        format!("no probe watched from {} to {now}{reboot}", time(earlier.watched_until))
    }
}

impl Source for ProbeSource {
    fn next(&mut self) -> Result<Item<'_>> {
        let item = self.probe.next();
        self.is_drained = self.detached_at.is_some() && !matches!(item, Ok(Some(_)));
        Ok(match item? {
            Some(sealtrace_probe::Item::Entry(entry)) => {
                self.serial = self.serial.wrapping_add(1);
                Item::Entry(entry, self.serial)
            }
            Some(sealtrace_probe::Item::Lost(events)) => {
                self.serial = self.serial.wrapping_add(events as u32);
                Item::Overflow(events)
            }
            Some(sealtrace_probe::Item::Busy) => Item::Stirring,
            None => Item::End,
        })
    }

    fn note_position(&self, positions: &mut Positions) {
        let watched_until = self.detached_at.unwrap_or_else(now_micros);
        positions.file = None;
        positions.probe = Some(ProbePosition { boot: self.boot.clone(), serial: self.serial, watched_until });
    }

    fn can_wait(&self) -> bool {
        false
    }

    fn watch(&mut self) -> Result<()> {
        Ok(())
    }

    fn wait(&self, longest: Duration) {
        self.probe.wait(longest);
    }

    fn start(&self) -> Option<Start> {
        let coverage = self.probe.coverage();
        let rules = json!({
            "source": "probe",
            "scope": Scope(self.options.scope.clone()).to_string(),
            "ring_bytes": self.options.ring_bytes,
            "calls": coverage.calls,
            "missing_hooks": coverage.missing_hooks,
        });
        Some(Start { unwatched: self.unwatched(), rules: rules.to_string().into_bytes() })
    }

    fn reduces(&self) -> bool {
        true
    }

    fn set_templates(&mut self, templates: Option<&TemplateSet>, merge: bool) -> Result<()> {
        Ok(self.probe.set_templates(templates, merge)?)
    }

    fn sweep(&mut self) -> Result<()> {
        Ok(self.probe.sweep()?)
    }

    fn detach(&mut self) -> Result<bool> {
        if self.detached_at.is_none() {
            self.detached_at = Some(now_micros());
            self.probe.stop()?;
        }
        Ok(!self.is_drained)
    }
}
