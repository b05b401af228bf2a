//! Finds a line in a log and its rotated files, from the newest line backwards.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::position::modified;
use super::rotation;
use super::tail::Tail;

const CHUNK_BYTES: u64 = 256 << 10;
/// Bounds the time for which nothing is sealed.
const MOST_BYTES: u64 = 1 << 30;
/// How far the line itself is still looked for behind one that seems earlier: clocks and orders are rough.
const DOUBTED_BYTES: u64 = 16 << 20;

/// How a line compares with the one that is sought.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    Earlier,
    Same,
    /// Or not comparable.
    Later,
}

/// A tail that starts after the line itself, or else after the last earlier one, or else with the oldest file
/// written to after `time`. `None` if there is no file.
pub fn after(
    log: &Path,
    time: u64,
    judge: impl Fn(&[u8]) -> Likeness,
) -> io::Result<Option<(Tail, Likeness)>> {
    let (mut budget, mut earlier, mut oldest) = (MOST_BYTES, None, None);
    for file in rotation::newest_first(log)? {
        let metadata = file.metadata()?;
        let (mut end, mut chunk) = (metadata.len(), Vec::new());
        while end > 0 && budget > 0 {
            let start = read_whole_lines(&file, end, &mut chunk)?;
            budget = budget.saturating_sub(end - start);
            for line in chunk.split_inclusive(|&byte| byte == b'\n').rev() {
                match line.ends_with(b"\n").then(|| judge(line)) {
                    Some(Likeness::Same) => return Ok(Tail::at(file, end)?.zip(Some(Likeness::Same))),
                    Some(Likeness::Earlier) if earlier.is_none() => {
                        earlier = Tail::at(file.try_clone()?, end)?;
                        budget = budget.min(DOUBTED_BYTES);
                    }
                    _ => {}
                }
                end -= line.len() as u64;
            }
        }
        if oldest.is_none() || budget > 0 && modified(&metadata) >= time {
            oldest = Some(file);
        }
    }
    match earlier {
        Some(tail) => Ok(Some((tail, Likeness::Earlier))),
        None => Ok(oldest.map(Tail::from_start).transpose()?.zip(Some(Likeness::Later))),
    }
}

/// Reads back from `end` to the start of a line, if there is one within a chunk. Returns where that is.
fn read_whole_lines(file: &File, end: u64, chunk: &mut Vec<u8>) -> io::Result<u64> {
    let start = end.saturating_sub(CHUNK_BYTES);
    chunk.resize((end - start) as usize, 0);
    file.read_exact_at(chunk, start)?;
    let cut = memchr::memchr(b'\n', &chunk[..chunk.len() - 1]).filter(|_| start > 0).map_or(0, |at| at + 1);
    chunk.drain(..cut);
    Ok(start + cut as u64)
}
