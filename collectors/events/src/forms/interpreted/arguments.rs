//! EXECVE records. An argument ends only where the very next one starts.

use memchr::memmem::Finder;

use super::unescape;
use crate::forms::body::Body;
use crate::forms::bytes::{between, split_once, word};
use crate::forms::doubts::{Doubt, Doubts};
use crate::text::unsigned;

/// Each gap costs a search to the line's end.
const MOST_GAPS: usize = 32;

/// An argument's index, and that of a piece of it.
type Place = (u64, Option<u64>);

pub fn reverse(text: &[u8], doubts: &mut Doubts) -> Option<Body> {
    let finder = Finder::new(" a");
    let (mut body, mut rest, mut count, mut gaps) = (Body::default(), text, u64::MAX, 0);
    while !rest.is_empty() {
        let (key, after) = split_once(rest, "=")?;
        if key == b"argc" || (key.ends_with(b"_len") && argument(key).is_some()) {
            let number;
            (number, rest) = word(after);
            let parsed = unsigned(number, 10)?;
            count = if key == b"argc" { parsed } else { count };
            body.raw(key, number);
            continue;
        }
        let (index, piece) = argument(key)?;
        let mut end = None;
        let mut after_gap = None;
        for space in finder.find_iter(after) {
            match key_at(&after[space + 1..]).and_then(argument) {
                Some(next) if next == (index, piece) => doubts.raise(Doubt::AmbiguousSplit),
                Some(next) if follows((index, piece), next) && next.0 < count => {
                    end = Some(space);
                    break;
                }
                Some((next, _)) if next > index && next < count => after_gap = after_gap.or(Some(space)),
                _ => {}
            }
        }
        // Some forwarders drop empty arguments.
        if end.is_none() && after_gap.is_some() && count != u64::MAX {
            gaps = Some(gaps + 1).filter(|&gaps| gaps <= MOST_GAPS)?;
            doubts.raise(Doubt::AmbiguousSplit);
            end = after_gap;
        }
        body.text(key, &unescape(&after[..end.unwrap_or(after.len())]));
        rest = end.map_or(&[], |end| &after[end + 1..]);
    }
    Some(body)
}

fn follows((index, piece): Place, next: Place) -> bool {
    match next {
        (next, None | Some(0)) => next.checked_sub(1) == Some(index),
        (next, Some(next_piece)) => next == index && next_piece.checked_sub(1) == piece,
    }
}

fn key_at(text: &[u8]) -> Option<&[u8]> {
    const LONGEST_KEY: usize = 24;
    text.iter().take(LONGEST_KEY).position(|&byte| byte == b'=').map(|equals| &text[..equals])
}

/// The argument, and the piece of it, that `a2`, `a2_len` or `a2[1]` is about.
fn argument(key: &[u8]) -> Option<Place> {
    let key = between(key, "a", "_len").or_else(|| key.strip_prefix(b"a"))?;
    match split_once(key, "[") {
        Some((index, piece)) => Some((unsigned(index, 10)?, Some(unsigned(piece.strip_suffix(b"]")?, 10)?))),
        None => Some((unsigned(key, 10)?, None)),
    }
}
