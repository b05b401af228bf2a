//! Finds where a line ends.

use std::io;

use crate::limits::MAX_RECORD;
use crate::window::Window;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum LineEnds {
    /// LF or CRLF. A lone CR is text, or logged text could forge a record with one.
    Feed,
    /// A lone CR too.
    Return,
}

pub(super) struct Line {
    pub length: usize,
    /// False for a piece of an oversized line.
    pub complete: bool,
}

impl LineEnds {
    pub fn of(head: &[u8]) -> Self {
        // One line feed is allowed, since editors and shells add one at the end of a file.
        let feeds = memchr::memchr_iter(b'\n', head).take(2).count();
        let lone_returns = || memchr::memchr_iter(b'\r', head).filter(|&at| head.get(at + 1) != Some(&b'\n'));
        if feeds <= 1 && lone_returns().count() > feeds { Self::Return } else { Self::Feed }
    }

    /// The next line with its terminator, left in the window. A run of NULs ends a line too: a crash
    /// leaves one where a record broke off, and the first record after the restart follows directly.
    #[inline]
    pub(super) fn next_line(self, input: &mut Window) -> io::Result<Option<Line>> {
        let mut searched = 0;
        loop {
            let bytes = input.peek(searched + 1)?;
            let (available, limit) = (bytes.len(), bytes.len().min(MAX_RECORD));
            let found = match self {
                Self::Feed => memchr::memchr2(b'\n', 0, &bytes[searched..limit]),
                Self::Return => memchr::memchr3(b'\n', b'\r', 0, &bytes[searched..limit]),
            };
            match found.map(|at| searched + at) {
                Some(at) if bytes[at] == b'\n' => return Ok(Some(Line { length: at + 1, complete: true })),
                Some(at) => match unusual_end(input, at)? {
                    Some(length) => return Ok(Some(Line { length, complete: true })),
                    None => searched = at + 1,
                },
                None if available == 0 => return Ok(None),
                None if available == searched => return Ok(Some(Line { length: available, complete: true })),
                None if available > MAX_RECORD => {
                    return Ok(Some(Line { length: MAX_RECORD, complete: false }));
                }
                None => searched = limit,
            }
        }
    }
}

/// The length of the line, if the CR or NUL at `at` ends it. A line feed that follows belongs to it.
#[cold]
fn unusual_end(input: &mut Window, at: usize) -> io::Result<Option<usize>> {
    let mut end = at + 1;
    if input.peek(end)?[at] == 0 {
        while end < MAX_RECORD {
            match input.peek(end + 1)?[end..].iter().take_while(|&&byte| byte == 0).count() {
                0 => break,
                run => end += run,
            }
        }
        if end == at + 1 && at > 0 {
            return Ok(None);
        }
    }
    if input.peek(end + 1)?.get(end) == Some(&b'\n') {
        end += 1;
    }
    Ok(Some(end.min(MAX_RECORD)))
}
