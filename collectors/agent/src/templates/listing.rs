//! What `templates` and `status` show.

use std::fmt;

use sealtrace_templates::Entry;
use serde::Serialize;

use super::act::{Act, Actor};
use super::history::History;
use super::offer::{Kept, LATEST};
use crate::error::printable;
use crate::run::counted;

const SHOWN_DIGITS: usize = 12;

#[derive(Serialize)]
pub struct Listing {
    /// `active`, `inactive` or `none`.
    state: &'static str,
    merge: bool,
    sha256: Option<String>,
    by: Option<Actor>,
    /// The log holds the last act, which is therefore in effect.
    sealed: bool,
    memory: usize,
    templates: Vec<Row>,
    offered: Option<Offered>,
    error: Option<String>,
}

#[derive(Serialize)]
struct Row {
    id: String,
    program: String,
    thread: Option<String>,
    steps: usize,
}

#[derive(Serialize)]
struct Offered {
    sha256: Option<String>,
    merge: bool,
    error: Option<String>,
    templates: Vec<Row>,
}

impl Listing {
    pub fn read(history: &History) -> Self {
        let act = history.latest();
        let set = act.as_ref().map(Act::set).transpose();
        let error = set.as_ref().err().map(ToString::to_string);
        let set = set.ok().flatten().unwrap_or_default();
        let offer = Kept::read(&history.state, LATEST).filter(|offer| offer.waits_beside(act.as_ref()));
        Self {
            state: act.as_ref().map_or("none", Act::state),
            merge: act.as_ref().is_some_and(|act| act.merge),
            sha256: act.as_ref().and_then(Act::sha256),
            by: act.as_ref().map(|act| act.by),
            sealed: act.is_none_or(|act| Some(act.made) <= history.sealed()),
            memory: set.memory(),
            templates: set.templates.iter().map(Row::of).collect(),
            offered: offer.map(|offer| {
                let (error, act) = (offer.refusal(), offer.into_act());
                let templates = act.set().unwrap_or_default().templates.iter().map(Row::of).collect();
                Offered { sha256: act.sha256(), merge: act.merge, error, templates }
            }),
            error,
        }
    }

    /// For a row of `status`, unless there is nothing to say.
    pub fn summary(&self) -> Option<String> {
        let merging = if self.merge { ", merging" } else { "" };
        let loaded = format!("{} {}{merging}", self.templates.len(), self.state);
        let parts = [
            self.error.clone().or(self.sha256.is_some().then_some(loaded)),
            (!self.sealed).then(|| "the last change is not yet sealed".into()),
            self.offered.as_ref().map(|_| "the server offers some: see `templates list`".into()),
        ];
        parts.into_iter().flatten().reduce(|all, part| format!("{all}; {part}"))
    }
}

impl Row {
    fn of(Entry { template, id, .. }: &Entry) -> Self {
        let text = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).into_owned();
        Self {
            id: id.to_string(),
            program: text(&template.program),
            thread: template.thread.as_ref().map(text),
            steps: template.steps.len(),
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "\n  {}  {:>3} steps  {}",
            &self.id[..SHOWN_DIGITS],
            self.steps,
            printable(&self.program)
        )?;
        self.thread.iter().try_for_each(|thread| write!(out, " ({})", printable(thread)))
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |rows: &[Row]| counted(rows.len() as u64, "template");
        let merging = |merge| if merge { ", with merging" } else { "" };
        match (&self.error, &self.sha256) {
            (Some(error), _) => out.write_str(error)?,
            (None, None) => out.write_str("No templates are loaded, so every event is logged in full.")?,
            (None, Some(sha256)) => {
                let (count, merging) = (count(&self.templates), merging(self.merge));
                write!(out, "{count} loaded and {}{merging} (SHA-256 {sha256}):", self.state)?;
            }
        }
        self.templates.iter().try_for_each(|row| row.fmt(out))?;
        if !self.sealed {
            out.write_str("\nThis takes effect once a running agent has sealed it.")?;
        }
        let Some(offered) = &self.offered else { return Ok(()) };
        if let Some(error) = &offered.error {
            return write!(out, "\nThe templates that the server offers are refused: {}.", printable(error));
        }
        let (count, merging) = (count(&offered.templates), merging(offered.merge));
        write!(out, "\nThe server offers {count}{merging}, which `templates load --offered` takes:")?;
        offered.templates.iter().try_for_each(|row| row.fmt(out))
    }
}
