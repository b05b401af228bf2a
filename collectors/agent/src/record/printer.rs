//! Writes the probe's entries as audit lines.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use sealtrace_events::probe::lines_defining;
use sealtrace_events::reduced::TemplateId;
use sealtrace_probe::{Item, Probe};

use crate::error::{OnPath, Result};

const BATCH: usize = 1024;

pub struct Printer {
    out: Box<dyn Write>,
    name: PathBuf,
    text: Vec<u8>,
    defined: HashSet<TemplateId>,
    serial: u32,
    pub lost: u64,
}

impl Printer {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        // Command lines hold secrets.
        let create = |path| File::options().write(true).create(true).truncate(true).mode(0o600).open(path);
        let out: Box<dyn Write> = match path {
            Some(path) => Box::new(create(path).on("write to", path)?),
            None => Box::new(io::stdout()),
        };
        let name = path.unwrap_or(Path::new("standard output")).to_owned();
        Ok(Self { out, name, text: Vec::new(), defined: HashSet::new(), serial: 0, lost: 0 })
    }

    /// Says whether the probe has no more for now.
    pub fn print_some(&mut self, probe: &mut Probe) -> Result<bool> {
        let mut caught_up = false;
        for _ in 0..BATCH {
            match probe.next()? {
                Some(Item::Entry(entry)) => {
                    self.serial = self.serial.wrapping_add(1);
                    for line in lines_defining(&entry, self.serial, &mut self.defined) {
                        line.write(&mut self.text);
                    }
                }
                Some(Item::Lost(events)) => {
                    self.serial = self.serial.wrapping_add(events as u32);
                    self.lost += events;
                }
                Some(Item::Busy) => break,
                None => {
                    caught_up = true;
                    break;
                }
            }
        }
        self.out.write_all(&self.text).and_then(|()| self.out.flush()).on("write to", &self.name)?;
        self.text.clear();
        Ok(caught_up)
    }

    pub fn define_templates_again(&mut self) {
        self.defined.clear();
    }
}
