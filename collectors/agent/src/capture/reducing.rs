//! Seals each act on the templates before obeying it, and collects what matching holds back.

use std::time::{Duration, Instant};

use sealtrace_evidence::{Flags, Kind};
use sealtrace_templates::TemplateSet;

use super::Capture;
use crate::error::{Result, tell};
use crate::source::SealedAct;
use crate::templates::Act;

/// A merged match holds back all that follows it, so it must end even if no block is open.
const LONGEST_UNSWEPT: Duration = Duration::from_secs(1);
/// A busy host never runs dry.
const LONGEST_SWEEP: Duration = Duration::from_millis(50);

impl Capture<'_> {
    pub(super) fn follow_acts(&mut self) -> Result<()> {
        let sealed = self.inputs.positions.templates;
        let has_templates = sealed.is_some_and(|sealed| sealed.loaded);
        let acts = self.inputs.templates.news(sealed.map(|sealed| sealed.made), has_templates);
        acts.iter().try_for_each(|act| self.obey(act))
    }

    fn obey(&mut self, act: &Act) -> Result<()> {
        if self.is_reducing {
            self.set_templates(None, false)?;
            self.collect(Instant::now())?;
        }
        // Logging in full is always safe, and a host must not fall silent over its templates.
        let set = act.set().inspect_err(|error| tell(error)).unwrap_or_default();
        let act = Act { active: act.active && !set.templates.is_empty(), ..act.clone() };
        self.journal.push(Kind::REDUCTION, &act.record(&set))?;
        self.inputs.positions.templates = Some(SealedAct { made: act.made, loaded: act.text.is_some() });
        self.close(Flags::NONE)?;
        if act.active { self.set_templates(Some(&set), act.merge) } else { Ok(()) }
    }

    fn set_templates(&mut self, templates: Option<&TemplateSet>, merge: bool) -> Result<()> {
        self.is_reducing = templates.is_some();
        if !self.inputs.source.reduces() {
            return self.text.set_templates(templates, merge, &mut self.journal);
        }
        match self.inputs.source.set_templates(templates, merge) {
            Err(error) if self.is_reducing => tell(format!("The templates are not in effect: {error}")),
            Err(error) => self.failure = Some(error),
            Ok(()) => {}
        }
        Ok(())
    }

    /// Sweeps if a block is about to close, or none has for a while. Says whether that brought any events.
    pub(super) fn sweep(&mut self, now: Instant, is_closing: bool) -> Result<bool> {
        let is_due = is_closing || now - self.swept_at >= LONGEST_UNSWEPT;
        if !(is_due && self.is_reducing && self.inputs.source.reduces()) {
            return Ok(false);
        }
        self.swept_at = now;
        if let Err(error) = self.inputs.source.sweep() {
            self.failure = Some(error);
        }
        let before = self.events;
        self.collect(now)?;
        Ok(self.events != before)
    }

    /// Takes what the probe has just let go.
    fn collect(&mut self, now: Instant) -> Result<()> {
        let since = Instant::now();
        while self.inputs.source.reduces()
            && !(self.take_batch(now)? || self.is_block_full() || since.elapsed() >= LONGEST_SWEEP)
        {}
        Ok(())
    }
}
