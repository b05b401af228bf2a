//! A followed file as a source.

use std::path::Path;

use sealtrace_evidence::{Gap, GapCause};

use super::{Item, Positions, Source, StreamPosition};
use crate::error::{Error, Result, tell};
use crate::follow::{self, Follower, Likeness, Loss, Position};

pub struct FileSource {
    follower: Follower,
    name: String,
    /// The log lacks the place where an earlier run left its stream.
    starts_with_loss: bool,
}

pub fn open(log: &Path, files: &[Position], stream: Option<StreamPosition>) -> Result<FileSource> {
    let name = log.to_string_lossy().into_owned();
    let mark = stream.filter(|stream| stream.log == name).and_then(|stream| stream.last);
    let (follower, starts_with_loss) = match mark.map(|mark| mark.find_in(log)).transpose()?.flatten() {
        Some((follower, likeness)) => (follower, likeness == Likeness::Later),
        None => (Follower::open(log, files)?, false),
    };
    Ok(FileSource { follower, name, starts_with_loss })
}

fn gap(name: &str, loss: Loss) -> Item<'static> {
    let detail = match loss {
        Loss::Truncated => format!("{name} was truncated, and no copy of it was found"),
        Loss::RotatedAway => format!("{name} or a rotated part of it was deleted, replaced or compressed"),
    };
    Item::Gap(Gap { cause: GapCause::SOURCE_LOST, lost: None, detail })
}

impl Source for FileSource {
    fn next(&mut self) -> Result<Item<'_>> {
        if std::mem::take(&mut self.starts_with_loss) {
            return Ok(gap(&self.name, Loss::RotatedAway));
        }
        Ok(match self.follower.next()? {
            follow::Item::Line(line) => Item::Line(line),
            follow::Item::LinePart(part) => Item::LinePart(part),
            follow::Item::Loss(loss) => gap(&self.name, loss),
            follow::Item::Stirring => Item::Stirring,
            follow::Item::End => Item::End,
        })
    }

    fn note_position(&self, positions: &mut Positions) {
        positions.file = Some(self.follower.position());
        // A stream's place outlives a run on some other file.
        positions.stream.take_if(|stream| stream.log == self.name);
    }

    fn can_wait(&self) -> bool {
        true
    }

    fn watch(&mut self) -> Result<()> {
        self.follower.watch()
    }

    fn check_end(&self) -> Result<()> {
        let path = &self.name;
        if self.follower.is_lost() {
            return Err(Error::new(format!("{path} no longer exists; give --follow the log file to seal.")));
        }
        match self.follower.unfinished_bytes() {
            0 => {}
            bytes => tell(format!(
                "The last line of {path} ({bytes} bytes) has no end yet, and waits for the next run."
            )),
        }
        Ok(())
    }
}
