//! Follows a log file through rotation and truncation. Every byte comes out once and in order, or a
//! loss is reported where it would have been.

mod position;
mod rotation;
mod search;
mod tail;
#[cfg(test)]
mod tests;

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use position::Position;
use position::same_file;
use rotation::{Successor, unless_missing};
pub use search::Likeness;
use tail::{Growth, Tail};

use crate::error::{Error, OnPath, Result};

/// Too short a time for a new file to be filled, rotated through every name and deleted.
const JUST_NOW: Duration = Duration::from_secs(5);

#[derive(Debug, PartialEq, Eq)]
pub enum Item<'a> {
    /// A line with its terminator. Only the last line of a file that was left behind can lack one.
    Line(&'a [u8]),
    /// A piece of an oversized line, which continues in the next item.
    LinePart(&'a [u8]),
    Loss(Loss),
    /// Bytes arrived, but no whole line yet.
    Stirring,
    /// All that has been written is read.
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// The file was cut or replaced, and no copy of it is to be found.
    Truncated,
    /// A rotated file was deleted or compressed before it was read.
    RotatedAway,
}

enum Source {
    Reading(Tail),
    /// The file that held this position is gone, and the next one has not been found yet.
    Lost(Position, Loss),
}

pub struct Follower {
    path: PathBuf,
    source: Source,
    /// Held open from the moment that a rotation is seen, in case the file is deleted before its turn.
    successor: Option<Successor>,
    /// When the file being read was last seen to be the newest.
    newest_at: Option<Instant>,
}

impl Follower {
    /// Continues from the position that `known` has for `path`. Failing that, a file that holds one of
    /// the other positions has been moved or copied here, and is not read twice either.
    pub fn open(path: &Path, known: &[Position]) -> Result<Self> {
        let path = std::path::absolute(path).on("follow", path)?;
        let metadata = unless_missing(fs::metadata(&path)).on("follow", &path)?;
        if metadata.is_some_and(|metadata| !metadata.is_file()) {
            return Err(Error::new(format!(
                "{} is not a regular file; give --follow a log file.",
                path.display()
            )));
        }
        let source = Self::first_source(&path, known).on("read", &path)?.ok_or_else(|| {
            Error::new(format!("{} does not exist; give --follow the log file to seal.", path.display()))
        })?;
        Ok(Self { path, source, successor: None, newest_at: None })
    }

    /// Starts after the line, written at about `time`, that `judge` knows. Says what was found in its place.
    pub fn after(
        path: &Path,
        time: u64,
        judge: impl Fn(&[u8]) -> Likeness,
    ) -> Result<Option<(Self, Likeness)>> {
        let Some((tail, likeness)) = search::after(path, time, judge).on("read", path)? else {
            return Ok(None);
        };
        let (path, source) = (path.to_owned(), Source::Reading(tail));
        Ok(Some((Self { path, source, successor: None, newest_at: None }, likeness)))
    }

    fn first_source(path: &Path, known: &[Position]) -> io::Result<Option<Source>> {
        if let Some(position) = known.iter().find(|position| position.path == path.to_string_lossy()) {
            return Self::source_at(path, position.clone()).map(Some);
        }
        let Some(file) = rotation::open(path)? else { return Ok(None) };
        for position in known {
            if let Some(tail) = Tail::resume(file.try_clone()?, position)? {
                return Ok(Some(Source::Reading(tail)));
            }
        }
        Ok(Some(Source::Reading(Tail::from_start(file)?)))
    }

    fn source_at(path: &Path, position: Position) -> io::Result<Source> {
        if let Some(tail) = rotation::find(path, &position)? {
            return Ok(Source::Reading(tail));
        }
        let in_place = unless_missing(fs::metadata(path))?.is_some_and(|file| position.is_inode_of(&file));
        Ok(Source::Lost(position, if in_place { Loss::Truncated } else { Loss::RotatedAway }))
    }

    /// Where the next item begins. A follower opened there gives the same items as this one.
    pub fn position(&self) -> Position {
        match &self.source {
            Source::Reading(tail) => tail.position(self.path.to_string_lossy().into_owned()),
            Source::Lost(position, _) => position.clone(),
        }
    }

    /// Neither the file that was being read nor any later one exists.
    pub fn is_lost(&self) -> bool {
        matches!(self.source, Source::Lost(..))
    }

    /// The length of a last line that waits for its terminator.
    pub fn unfinished_bytes(&self) -> usize {
        match &self.source {
            Source::Reading(tail) => tail.waiting(),
            Source::Lost(..) => 0,
        }
    }

    /// Looks for a rotation. Call it several times a second, even while nothing is being read.
    pub fn watch(&mut self) -> Result<()> {
        self.look_for_successor().on("read", &self.path)
    }

    pub fn next(&mut self) -> Result<Item<'_>> {
        Ok(match (self.step().on("read", &self.path)?, &mut self.source) {
            (Step::Take(length, true), Source::Reading(tail)) => Item::Line(tail.take(length, true)),
            (Step::Take(length, false), Source::Reading(tail)) => Item::LinePart(tail.take(length, false)),
            (Step::Take(..), Source::Lost(..)) => unreachable!("only an open file has bytes to take"),
            (Step::Give(item), _) => item,
        })
    }

    fn step(&mut self) -> io::Result<Step> {
        let Source::Reading(tail) = &mut self.source else { return self.recover() };
        if let Some((length, ends_line)) = tail.next_piece() {
            return Ok(Step::Take(length, ends_line));
        }
        if tail.has_changed_unread()? {
            let position = tail.position(self.path.to_string_lossy().into_owned());
            if let Some(found) = rotation::find(&self.path, &position)? {
                *tail = found;
            }
        }
        match tail.fill()? {
            Growth::Grew => Ok(Step::Give(Item::Stirring)),
            Growth::Rewritten => self.leave_rewritten(),
            Growth::None => self.leave_if_rotated(),
        }
    }

    fn leave_rewritten(&mut self) -> io::Result<Step> {
        let position = self.position();
        self.source = match (rotation::find(&self.path, &position)?, &self.source) {
            (Some(copy), _) => Source::Reading(copy),
            (None, Source::Reading(tail)) if tail.has_unfinished_line() => {
                return Ok(Step::Take(tail.waiting(), true));
            }
            (None, _) => Source::Lost(position, Loss::Truncated),
        };
        (self.successor, self.newest_at) = (None, None);
        Ok(Step::Give(Item::Stirring))
    }

    fn leave_if_rotated(&mut self) -> io::Result<Step> {
        self.look_for_successor()?;
        let position = self.position();
        let (Source::Reading(tail), Some(successor)) = (&mut self.source, &self.successor) else {
            return Ok(Step::Give(Item::End));
        };
        // A writer keeps to the renamed file until it is told to reopen its log.
        let next = successor.file.metadata()?;
        let next_is_live =
            unless_missing(fs::metadata(&self.path))?.is_some_and(|live| same_file(&live, &next));
        if next_is_live && next.len() == 0 && tail.file().metadata()?.nlink() > 0 {
            return Ok(Step::Give(Item::End));
        }
        // Only now is it certain that nothing more will be written to this file.
        if tail.fill()? != Growth::None {
            return Ok(Step::Give(Item::Stirring));
        }
        // An editor replaces a file by a copy, whose beginning has been read already.
        let copy = Tail::resume(successor.file.try_clone()?, &position)?;
        if copy.is_none() && tail.has_unfinished_line() {
            return Ok(Step::Take(tail.waiting(), true));
        }
        let item = if successor.after_hole { Item::Loss(Loss::RotatedAway) } else { Item::Stirring };
        *tail = copy.map_or_else(|| Tail::from_start(successor.file.try_clone()?), Ok)?;
        (self.successor, self.newest_at) = (None, None);
        self.look_for_successor()?;
        Ok(Step::Give(item))
    }

    fn look_for_successor(&mut self) -> io::Result<()> {
        let Source::Reading(tail) = &self.source else { return Ok(()) };
        let own = tail.file().metadata()?;
        let live = unless_missing(fs::metadata(&self.path))?;
        if live.as_ref().is_some_and(|live| same_file(live, &own)) {
            (self.successor, self.newest_at) = (None, Some(Instant::now()));
            return Ok(());
        }
        let deleted = own.nlink() == 0;
        if deleted && self.successor.is_some() {
            return Ok(());
        }
        let was_just_newest = self.newest_at.is_some_and(|seen| seen.elapsed() < JUST_NOW);
        if let Some(mut successor) = rotation::after(&self.path, &own)? {
            // Rotation deletes the oldest first. Once this file is gone, later ones may be too.
            successor.after_hole |= deleted && !was_just_newest;
            self.successor = Some(successor);
        } else if live.is_none() && was_just_newest {
            self.newest_at = Some(Instant::now());
        }
        Ok(())
    }

    fn recover(&mut self) -> io::Result<Step> {
        let Source::Lost(position, loss) = &mut self.source else { unreachable!("called without a file") };
        if std::mem::take(&mut position.within_line) {
            return Ok(Step::Give(Item::Line(b"")));
        }
        let loss = *loss;
        let Some(successor) = rotation::since(&self.path, position.modified)? else {
            return Ok(Step::Give(Item::End));
        };
        self.source = Source::Reading(Tail::from_start(successor.file)?);
        self.look_for_successor()?;
        Ok(Step::Give(Item::Loss(loss)))
    }
}

/// Deciding is apart from taking, which borrows the buffer for as long as the item lives.
enum Step {
    /// So many bytes, and whether they end a line.
    Take(usize, bool),
    Give(Item<'static>),
}
