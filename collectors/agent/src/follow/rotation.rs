//! Finds a log's rotated files, and which one comes after which.

use std::cmp::Reverse;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::mem::discriminant;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use super::position::{Position, modified, same_file};
use super::tail::Tail;

const COMPRESSED: [&str; 6] = [".gz", ".xz", ".bz2", ".zst", ".lz4", ".Z"];
const MOST_OPEN_FILES: usize = 128;
/// A rotation is a series of renames, and leaves a hole in the numbers until it is over.
const ROTATION_TIME: Duration = Duration::from_millis(250);

/// What a file's name says of its age. The older sorts first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Age {
    /// `audit.log-20260131`
    Dated(String),
    /// `audit.log.2`
    Numbered(Reverse<u32>),
}

impl Age {
    fn of_suffix(suffix: &str) -> Option<Self> {
        let stamp = suffix.strip_prefix(['.', '-', '_'])?;
        let digits = stamp.bytes().filter(u8::is_ascii_digit).count();
        match digits {
            1..=5 if digits == stamp.len() => {
                stamp.parse().ok().map(|number| Self::Numbered(Reverse(number)))
            }
            6.. if stamp.bytes().all(|byte| byte.is_ascii_digit() || b"-_.:T".contains(&byte)) => {
                Some(Self::Dated(stamp.to_owned()))
            }
            _ => None,
        }
    }

    fn number(&self) -> Option<u32> {
        match self {
            Self::Numbered(Reverse(number)) => Some(*number),
            Self::Dated(_) => None,
        }
    }
}

/// A regular file in the log's folder.
struct Neighbour {
    path: PathBuf,
    metadata: Metadata,
    /// Its name begins with the log's.
    related: bool,
    age: Option<Age>,
    compressed: bool,
}

/// The file to read next.
pub struct Successor {
    pub file: File,
    /// A file in between is missing, or compressed.
    pub after_hole: bool,
}

/// Finds the file that holds `position`: the log itself, a rotated file, or the copy that `copytruncate` made.
pub fn find(log: &Path, position: &Position) -> io::Result<Option<Tail>> {
    match find_holder(log, position)? {
        Some(unread) if position.offset == 0 => earlier_contents(log, unread, position.modified).map(Some),
        holder => Ok(holder),
    }
}

/// A file of which nothing was read cannot be seen to have been truncated. Only a copy shows it: one that
/// was made after the file was `seen`, and before the file's last change.
fn earlier_contents(log: &Path, unread: Tail, seen: u64) -> io::Result<Tail> {
    let changed = modified(&unread.file().metadata()?);
    let is_copy =
        |file: &Neighbour| !file.compressed && (seen + 1..=changed).contains(&modified(&file.metadata));
    let copy = rotated(log)?.into_iter().find(is_copy).map_or(Ok(None), |copy| open(&copy.path))?;
    copy.map_or(Ok(unread), Tail::from_start)
}

fn find_holder(log: &Path, position: &Position) -> io::Result<Option<Tail>> {
    if let Some(tail) = resume_at(log, position)? {
        return Ok(Some(tail));
    }
    // A rotation can move the file away under the search, so a miss must be seen twice.
    if let Some(tail) = find_rotated(log, position)? {
        return Ok(Some(tail));
    }
    sleep(ROTATION_TIME);
    find_rotated(log, position)
}

fn find_rotated(log: &Path, position: &Position) -> io::Result<Option<Tail>> {
    let mut candidates = neighbours(log)?;
    candidates.retain(|file| file.related && !file.compressed || position.is_inode_of(&file.metadata));
    // Of several copies, the longest has missed the least.
    candidates.sort_by_key(|file| Reverse(file.metadata.len()));
    candidates.iter().find_map(|file| resume_at(&file.path, position).transpose()).transpose()
}

fn resume_at(path: &Path, position: &Position) -> io::Result<Option<Tail>> {
    open(path)?.map_or(Ok(None), |file| Tail::resume(file, position))
}

/// What was written after the file `current`. `None` while there is no such file yet.
pub fn after(log: &Path, current: &Metadata) -> io::Result<Option<Successor>> {
    let found = choose(log, Some(current), modified(current))?;
    if found.as_ref().is_some_and(|next| next.after_hole) {
        let before = rotated(log)?;
        sleep(ROTATION_TIME);
        let found = choose(log, Some(current), modified(current))?;
        return Ok(if is_unchanged(log, &before)? { found } else { None });
    }
    Ok(found)
}

/// The oldest file that was written to after `time`, or else the log itself.
pub fn since(log: &Path, time: u64) -> io::Result<Option<Successor>> {
    choose(log, None, time)
}

fn choose(log: &Path, current: Option<&Metadata>, time: u64) -> io::Result<Option<Successor>> {
    let before = rotated(log)?;
    let own_age = before
        .iter()
        .find(|file| current.is_some_and(|current| same_file(&file.metadata, current)))
        .and_then(|file| file.age.as_ref());
    let mut later = before.iter().filter(|file| match (own_age, &file.age) {
        (Some(own), Some(age)) => discriminant(own) == discriminant(age) && age > own,
        _ => modified(&file.metadata) > time && !file.compressed,
    });
    let first = later.clone().next();
    let next = later.find(|file| !file.compressed);

    let skips_compressed = first.is_some_and(|first| first.age != next.and_then(|next| next.age.clone()));
    let next_number = next.and_then(|next| next.age.as_ref()?.number()).unwrap_or(0);
    let skips_number = own_age.and_then(Age::number).is_some_and(|own| own > next_number + 1);
    let file = open(next.map_or(log, |next| &next.path))?;

    // If anything was renamed meanwhile, the wrong file may have been opened. The caller asks again.
    if !is_unchanged(log, &before)? {
        return Ok(None);
    }
    Ok(file.map(|file| Successor { file, after_hole: skips_compressed || skips_number }))
}

fn is_unchanged(log: &Path, before: &[Neighbour]) -> io::Result<bool> {
    let name = |file: &Neighbour| (file.path.clone(), file.metadata.ino());
    Ok(rotated(log)?.iter().map(name).eq(before.iter().map(name)))
}

/// The log, and the latest of its rotated files that can be read.
pub fn newest_first(log: &Path) -> io::Result<Vec<File>> {
    let mut files = Vec::from_iter(open(log)?);
    for file in rotated(log)?.iter().rev().take_while(|file| !file.compressed).take(MOST_OPEN_FILES) {
        files.extend(open(&file.path)?);
    }
    Ok(files)
}

/// Oldest first.
fn rotated(log: &Path) -> io::Result<Vec<Neighbour>> {
    let mut files = neighbours(log)?;
    files.retain(|file| file.age.is_some());
    files.sort_by(|one, other| (&one.age, &one.path).cmp(&(&other.age, &other.path)));
    Ok(files)
}

fn neighbours(log: &Path) -> io::Result<Vec<Neighbour>> {
    let (Some(folder), Some(name)) = (log.parent(), log.file_name()) else { return Ok(Vec::new()) };
    let Some(entries) = unless_missing(fs::read_dir(folder))? else { return Ok(Vec::new()) };
    let mut files = Vec::new();
    for entry in entries {
        let entry = entry?;
        let entry_name = entry.file_name();
        let Some(metadata) = unless_missing(entry.metadata())? else { continue };
        if !metadata.is_file() || entry_name == name {
            continue;
        }
        let suffix = entry_name.as_bytes().strip_prefix(name.as_bytes()).map(String::from_utf8_lossy);
        let related = suffix.is_some();
        let suffix = suffix.unwrap_or_default();
        let bare = COMPRESSED.iter().find_map(|extension| suffix.strip_suffix(extension));
        let age = Age::of_suffix(bare.unwrap_or(&suffix));
        files.push(Neighbour { path: entry.path(), metadata, related, age, compressed: bare.is_some() });
    }
    Ok(files)
}

/// Opens a regular file. Anything else counts as missing: opening a pipe would block.
pub fn open(path: &Path) -> io::Result<Option<File>> {
    match unless_missing(fs::metadata(path))? {
        Some(metadata) if metadata.is_file() => unless_missing(File::open(path)),
        _ => Ok(None),
    }
}

pub fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
