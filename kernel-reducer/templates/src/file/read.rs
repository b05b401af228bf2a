use sealtrace_events::text::{original_bytes, unsigned};
use serde::Deserialize;
use toml::Spanned;

use super::{UNITS, VERSION};
use crate::limits::MOST_FILE_BYTES;
use crate::refusal::Refusal;
use crate::safety::Part;
use crate::set::{Entry, Learned, Tally, TemplateSet};
use crate::spelling::SpelledStep;
use crate::template::Template;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: Option<Spanned<i64>>,
    #[serde(default)]
    template: Vec<Spanned<Table>>,
}

/// What a file of any version has.
#[derive(Deserialize)]
struct Heading {
    version: Option<Spanned<i64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[template]] table")]
struct Table {
    program: Spanned<String>,
    thread: Option<Spanned<String>>,
    duration: Option<Spanned<String>>,
    interval: Option<Spanned<String>>,
    learned: Option<Learned>,
    steps: Vec<Spanned<SpelledStep>>,
}

impl TemplateSet {
    /// Takes all of a file or nothing.
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Self, Refusal> {
        let text = as_text(text.as_ref())?;
        let file: File = toml::from_str(text).or_else(|error| {
            // A newer file is expected to have keys that are unknown here.
            if let Ok(Heading { version }) = toml::from_str(text) {
                check_version(text, version)?;
            }
            Err(Refusal::new(error.message()).at(text, error.span().map_or(0, |span| span.start)))
        })?;
        check_version(text, file.version)?;
        let mut tally = Tally::default();
        let entries = file.template.iter().map(|table| {
            let admitted = table.get_ref().read().and_then(|entry| tally.admit(&entry).map(|()| entry));
            admitted.map_err(|(part, reason)| {
                Refusal::new(reason).at(text, table.get_ref().place(part).unwrap_or(table.span().start))
            })
        });
        Ok(Self { templates: entries.collect::<Result<_, _>>()? })
    }
}

fn as_text(bytes: &[u8]) -> Result<&str, Refusal> {
    if bytes.len() > MOST_FILE_BYTES {
        let most = MOST_FILE_BYTES >> 20;
        return Err(Refusal::new(format!(
            "the file is larger than the {most} MiB that a template file may be"
        )));
    }
    str::from_utf8(bytes).map_err(|error| {
        Refusal::new("the file is not UTF-8 text").at(&String::from_utf8_lossy(bytes), error.valid_up_to())
    })
}

fn check_version(text: &str, version: Option<Spanned<i64>>) -> Result<(), Refusal> {
    let Some(version) = version else {
        let reason = format!("this is no template file: one begins with `version = {VERSION}`");
        return Err(Refusal::new(reason).at(text, 0));
    };
    let reason = match *version.get_ref() {
        VERSION => return Ok(()),
        ..VERSION => format!("`version` must be {VERSION}"),
        newer => {
            format!("the file is of version {newer}, newer than the {VERSION} known here; upgrade Sealtrace")
        }
    };
    Err(Refusal::new(reason).at(text, version.span().start))
}

impl Table {
    fn read(&self) -> Result<Entry, (Part, String)> {
        let steps = (self.steps.iter().enumerate())
            .map(|(index, step)| step.get_ref().read().map_err(|reason| (Part::Step(index), reason)));
        let limit = |time: &Option<Spanned<String>>, part| {
            let malformed =
                || (part, r#"a time is a whole number of s, ms, us or ns, such as "20 ms""#.into());
            time.as_ref().map(|time| nanoseconds(time.get_ref()).ok_or_else(malformed)).transpose()
        };
        let template = Template {
            program: original_bytes(self.program.get_ref()),
            thread: self.thread.as_ref().map(|name| original_bytes(name.get_ref())),
            duration: limit(&self.duration, Part::Duration)?,
            interval: limit(&self.interval, Part::Interval)?,
            steps: steps.collect::<Result<_, _>>()?,
        };
        Ok(Entry::new(template, self.learned))
    }

    fn place(&self, part: Part) -> Option<usize> {
        let span = match part {
            Part::Whole => return None,
            Part::Program => self.program.span(),
            Part::Thread => self.thread.as_ref()?.span(),
            Part::Duration => self.duration.as_ref()?.span(),
            Part::Interval => self.interval.as_ref()?.span(),
            Part::Step(index) => self.steps.get(index)?.span(),
        };
        Some(span.start)
    }
}

fn nanoseconds(time: &str) -> Option<u64> {
    UNITS.iter().find_map(|(unit, factor)| {
        Some(unsigned(time.strip_suffix(unit)?.trim_end().as_bytes(), 10)?.saturating_mul(*factor))
    })
}
