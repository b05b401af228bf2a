use std::fmt::{self, Display, Formatter, Write};

use sealtrace_events::text::lossless;

use super::{UNITS, VERSION};
use crate::refusal::is_plain;
use crate::set::{Entry, Learned, TemplateSet};
use crate::spelling::{POSITIVE, SpelledOutcome, SpelledStep};
use crate::template::Outcome;

const PREAMBLE: &str = "\
# Sealtrace templates. Each is one path through a program's loop, from one wait to the next.
# Calls that follow a template exactly are logged as one record, and all others in full.
# Review each step: whatever it allows is no longer logged one call at a time.
#
#   duration  the longest time from the first call to the wait (omitted: 1 s)
#   interval  the longest time from one instance's start to the next one's (omitted: any)
#   size      the call's third argument (omitted: any)
#   result    what the call returns: a count, a negative error number, or \"positive\"
#
# An edit gives a template a new id. `sealtrace templates try` shows what a file does to a log.
";

impl TemplateSet {
    pub fn to_text(&self) -> String {
        let tables = self.templates.iter().map(|entry| Table(entry).to_string());
        format!("{PREAMBLE}\nversion = {VERSION}\n{}", tables.collect::<String>())
    }
}

struct Table<'a>(&'a Entry);

impl Display for Table<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Entry { template, id, learned } = self.0;
        writeln!(out, "\n# id {id}\n[[template]]\nprogram = {}", Quoted(&lossless(&template.program)))?;
        if let Some(thread) = &template.thread {
            writeln!(out, "thread = {}", Quoted(&lossless(thread)))?;
        }
        for (key, limit) in [("duration", template.duration), ("interval", template.interval)] {
            let Some(time) = limit else { continue };
            let (unit, factor) =
                UNITS.into_iter().find(|(_, factor)| time % factor == 0).ok_or(fmt::Error)?;
            writeln!(out, "{key} = \"{} {unit}\"", time / factor)?;
        }
        if let Some(Learned { probability, instances, bytes }) = learned {
            writeln!(
                out,
                "learned = {{ probability = {probability:?}, instances = {instances}, bytes = {bytes} }}"
            )?;
        }
        writeln!(out, "steps = [")?;
        template.steps.iter().try_for_each(|step| write_step(out, SpelledStep::of(step)))?;
        writeln!(out, "]")
    }
}

fn write_step(out: &mut Formatter<'_>, step: SpelledStep) -> fmt::Result {
    write!(out, "  {{ call = {}", Quoted(&step.call))?;
    if let Some(number) = step.fd {
        write!(out, ", fd = {number}")?;
    }
    for (key, name) in [("path", step.path), ("peer", step.peer), ("object", step.object)] {
        if let Some(name) = name {
            write!(out, ", {key} = {}", Quoted(&name))?;
        }
    }
    if let Some(size) = step.size {
        write!(out, ", size = {size}")?;
    }
    match step.result {
        Some(SpelledOutcome(Outcome::Exactly(result))) => write!(out, ", result = {result}")?,
        Some(SpelledOutcome(Outcome::Positive)) => write!(out, ", result = \"{POSITIVE}\"")?,
        None => {}
    }
    writeln!(out, " }},")
}

/// A TOML string in which nothing is invisible or moves a terminal's cursor.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        for character in self.0.chars() {
            match character {
                '"' | '\\' => write!(out, "\\{character}")?,
                _ if is_plain(character) => out.write_char(character)?,
                ..='\u{ffff}' => write!(out, "\\u{:04X}", u32::from(character))?,
                _ => write!(out, "\\U{:08X}", u32::from(character))?,
            }
        }
        out.write_char('"')
    }
}
