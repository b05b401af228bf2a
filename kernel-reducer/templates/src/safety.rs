//! The rules that one template keeps, wherever it comes from.

use std::net::SocketAddr;

use crate::calls;
use crate::limits::{
    LONGEST_DURATION, LONGEST_INTERVAL, MOST_DEFINITION_BYTES, MOST_NAME_BYTES, MOST_STEPS,
    MOST_THREAD_NAME_BYTES,
};
use crate::refusal::Refusal;
use crate::template::{Name, Outcome, Step, Template};

const LOWEST_ERROR: i64 = -4095;

/// The part of a template that breaks a rule.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Whole,
    Program,
    Thread,
    Duration,
    Interval,
    Step(usize),
}

impl Template {
    pub fn check(&self) -> Result<(), Refusal> {
        self.find_fault().map_err(|(_, reason)| Refusal::new(reason))
    }

    pub(crate) fn find_fault(&self) -> Result<(), (Part, String)> {
        let within = |part| move |reason| (part, reason);
        check_name("program", &self.program, MOST_NAME_BYTES).map_err(within(Part::Program))?;
        if let Some(thread) = &self.thread {
            check_name("thread", thread, MOST_THREAD_NAME_BYTES).map_err(within(Part::Thread))?;
        }
        if !self.program.starts_with(b"/") {
            return Err((Part::Program, "`program` must be an absolute path".into()));
        }
        if !(1..=LONGEST_DURATION).contains(&self.duration_limit()) {
            let reason = "`duration` must be from 1 ns to 1 s, since events stay unsealed for that long";
            return Err((Part::Duration, reason.into()));
        }
        if self.interval.is_some_and(|interval| !(1..=LONGEST_INTERVAL).contains(&interval)) {
            return Err((Part::Interval, "`interval` must be from 1 ns to a day; omit it for any".into()));
        }
        let count = self.steps.len();
        for (index, step) in self.steps.iter().enumerate() {
            check_step(step, index + 1 == count).map_err(within(Part::Step(index)))?;
        }
        if !(2..=MOST_STEPS).contains(&count) {
            let reason = format!("a template has 2 to {MOST_STEPS} steps, and this one has {count}");
            return Err((Part::Whole, reason));
        }
        let bytes = self.definition_text().len();
        if bytes > MOST_DEFINITION_BYTES {
            let reason = format!(
                "the template's definition takes {bytes} bytes, and at most {MOST_DEFINITION_BYTES} can be sealed"
            );
            return Err((Part::Whole, reason));
        }
        Ok(())
    }
}

fn check_name(key: &str, name: &[u8], most: usize) -> Result<(), String> {
    if !(1..=most).contains(&name.len()) {
        return Err(format!("`{key}` must have 1 to {most} bytes, and has {}", name.len()));
    }
    if name.contains(&0) { Err(format!("`{key}` cannot hold a NUL")) } else { Ok(()) }
}

fn check_step(step: &Step, is_last: bool) -> Result<(), String> {
    let call = step.call;
    match (step.is_wait(), is_last) {
        (true, true) if step.descriptor.is_none() => return Ok(()),
        (true, true) => return Err(format!("the wait `{call}` takes nothing but `call`")),
        (true, false) => return Err(format!("the wait `{call}` ends an instance, so it must come last")),
        _ if !calls::is_foldable(call) => return Err(why_not(call)),
        (false, true) => return Err("the last step must be a wait, such as `clock_nanosleep`".into()),
        (false, false) => {}
    }
    if step.descriptor.is_none_or(|number| number < 0) {
        return Err(format!("`{call}` needs an `fd` of 0 or more"));
    }
    if step.size.is_some() && !calls::has_size(call) {
        return Err(format!("`{call}` has no count among its arguments, so omit `size`"));
    }
    if step.size.is_some_and(|size| i64::try_from(size).is_err()) {
        return Err("`size` is larger than any call takes; omit it for any".into());
    }
    if matches!(step.outcome, Outcome::Exactly(..LOWEST_ERROR)) {
        return Err(format!("`result` is below {LOWEST_ERROR}, the lowest error"));
    }
    match &step.object {
        Name::Path(path) => check_name("path", path, MOST_NAME_BYTES),
        Name::Peer(peer) => match SocketAddr::new(peer.ip().to_canonical(), peer.port()) {
            plain if plain == *peer => Ok(()),
            plain => Err(format!("this `peer` would never match; write it as {plain}")),
        },
        _ => Ok(()),
    }
}

/// Why no step can have this call.
pub(crate) fn why_not(call: &str) -> String {
    let call: String = call.chars().take(40).collect();
    match call.as_str() {
        "pread" | "pwrite" => format!("write `{call}` under the kernel's name, `{call}64`"),
        _ => format!(
            "`{call}` is unsafe in a template: only a plain read, write, send or receive may be folded, so that \
             no change to descriptors, names, mappings, credentials or processes is ever hidden"
        ),
    }
}
