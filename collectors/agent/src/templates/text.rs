//! A template file that has passed every check.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use sealtrace_templates::limits::MOST_FILE_BYTES;
use sealtrace_templates::{Refusal, TemplateSet};

use crate::error::{Error, OnPath, Result};

pub struct Text {
    pub text: String,
    pub set: TemplateSet,
}

impl Text {
    pub fn parse(bytes: &[u8]) -> Result<Self, Refusal> {
        let set = TemplateSet::parse(bytes)?;
        Ok(Self { text: String::from_utf8_lossy(bytes).into(), set })
    }

    pub fn read(path: &Path) -> Result<Self> {
        let (mut bytes, enough_to_refuse) = (Vec::new(), MOST_FILE_BYTES as u64 + 1);
        File::open(path)
            .and_then(|file| file.take(enough_to_refuse).read_to_end(&mut bytes))
            .on("read", path)?;
        Self::parse(&bytes)
            .map_err(|refusal| Error::new(format!("{} is refused: {refusal}.", path.display())))
    }
}
