//! Finds the parts of the symbol table. Each is aligned to 8 bytes, or to 4 from Linux 7.0 on.
//!
//! | Linux | order |
//! |---|---|
//! | up to 6.3 | offsets, base, count, names, markers, (sequence), tokens, index |
//! | from 6.4 | count, names, markers, tokens, index, offsets, base, sequence |
//! | from 7.0 | the same without a base |
//!
//! A name is a length and that many token numbers. The markers say where every 256th name starts, and the
//! index where each of the 256 tokens does.

use memchr::{memchr, memmem};

/// A character that occurs in a name is its own token.
const DIGITS: &[u8] = b"0\x001\x002\x003\x004\x005\x006\x007\x008\x009\x00";
const INDEX_BYTES: usize = 512;
const LONGEST_TOKEN: usize = 256;
const MOST_SYMBOLS: usize = 1 << 20;
/// What the 256 names between two markers can take.
const STRIDE: std::ops::RangeInclusive<usize> = 512..=1 << 16;
/// Of each kind of false lead.
const MOST_TRIES: usize = 16;

pub struct Tables<'a> {
    bytes: &'a [u8],
    pub tokens: Vec<&'a [u8]>,
    pub names: Vec<&'a [u8]>,
    count_at: usize,
    index_at: usize,
}

impl<'a> Tables<'a> {
    pub fn all_in(bytes: &'a [u8]) -> impl Iterator<Item = Self> {
        let leads = memmem::find_iter(bytes, DIGITS).take(MOST_TRIES * MOST_TRIES);
        leads.filter_map(move |digits| tokens_around(bytes, digits)).take(MOST_TRIES).filter_map(
            move |(tokens_at, index_at, tokens)| {
                let (count_at, names) = names_before(bytes, tokens_at)?;
                Some(Self { bytes, tokens, names, count_at, index_at })
            },
        )
    }

    /// The symbols' addresses, in each way that a kernel has written them. `origin` is that of the bytes.
    pub fn readings(&self, origin: u64) -> impl Iterator<Item = Vec<u64>> {
        let size = self.names.len() * 4;
        let offsets = move |at: usize| {
            let words = self.bytes.get(at..at + size)?.as_chunks().0;
            Some(words.iter().map(|word| i64::from(i32::from_le_bytes(*word))))
        };
        let from_base = move |at: usize| {
            let base = self.bytes.get((at + size).next_multiple_of(8)..)?.first_chunk()?;
            let base = u64::from_le_bytes(*base);
            // Up to 6.14, per-CPU variables count from zero, and the rest is told from them by its sign.
            let is_signed = offsets(at)?.any(|offset| offset < 0);
            let address = |offset: i64| match offset {
                ..0 => base.wrapping_add_signed(-1 - offset),
                _ if is_signed => offset.cast_unsigned(),
                _ => base.wrapping_add_signed(offset),
            };
            Some(offsets(at)?.map(address).collect())
        };
        let from_itself = move |at: usize| {
            let places = (0..).map(|position| origin.wrapping_add((at + position * 4) as u64));
            Some(offsets(at)?.zip(places).map(|(offset, place)| place.wrapping_add_signed(offset)).collect())
        };
        let (before, after) =
            (self.count_at.checked_sub(8 + size.next_multiple_of(8)), self.index_at + INDEX_BYTES);
        [before.and_then(from_base), from_base(after), from_itself(after)].into_iter().flatten()
    }
}

fn number(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

fn token(bytes: &[u8], at: usize) -> Option<&[u8]> {
    let rest = bytes.get(at..)?;
    Some(&rest[..memchr(0, &rest[..rest.len().min(LONGEST_TOKEN)])?])
}

/// Where the tokens and their index start, and the tokens.
fn tokens_around(bytes: &[u8], digits: usize) -> Option<(usize, usize, Vec<&[u8]>)> {
    let end = (b'0'..=u8::MAX).try_fold(digits, |at, _| Some(at + token(bytes, at)?.len() + 1))?;
    [4, 8].into_iter().find_map(|alignment| {
        let index_at = end.next_multiple_of(alignment);
        let index = bytes.get(index_at..index_at + INDEX_BYTES)?.as_chunks().0;
        let offset = |entry: &[u8; 2]| usize::from(u16::from_le_bytes(*entry));
        let start = digits.checked_sub(offset(&index[usize::from(b'0')]))?;
        let mut at = start;
        let tokens = index.iter().map(|entry| {
            let token = token(bytes, at).filter(|_| start + offset(entry) == at)?;
            at += token.len() + 1;
            Some(token)
        });
        Some((start, index_at, tokens.collect::<Option<_>>()?))
    })
}

/// Where the count is, and the names.
fn names_before(bytes: &[u8], tokens_at: usize) -> Option<(usize, Vec<&[u8]>)> {
    // The sequence may come between, with up to four bytes a symbol.
    let places = (0..tokens_at / 4).rev().take(MOST_SYMBOLS + MOST_SYMBOLS / 128).map(|word| word * 4);
    let leads = places.filter_map(|at| Some((at, markers(&bytes[at..tokens_at])?)));
    leads.take(MOST_TRIES).find_map(|(markers_at, markers)| {
        let latest = markers_at.checked_sub(*markers.last()?)? / 4;
        let places = (0..latest).rev().take(STRIDE.end() / 4).map(|word| word * 4);
        let counts = places.filter_map(|at| Some((at, number(bytes, at)?)));
        counts.filter(|(_, count)| count.div_ceil(256) == markers.len()).take(MOST_TRIES).find_map(
            |(count_at, count)| {
                let padding = if number(bytes, count_at + 4)? == 0 { 4 } else { 0 };
                Some((count_at, names(bytes.get(count_at + 4 + padding..markers_at)?, count, &markers)?))
            },
        )
    })
}

fn markers(bytes: &[u8]) -> Option<Vec<usize>> {
    let follows = |last: usize, position: usize| {
        number(bytes, position * 4).filter(|next| STRIDE.contains(&next.wrapping_sub(last)))
    };
    let mut last = follows(number(bytes, 0).filter(|&first| first == 0)?, 1)?;
    let mut markers = vec![0, last];
    while let Some(next) = follows(last, markers.len()) {
        markers.push(next);
        last = next;
    }
    (markers.len() <= MOST_SYMBOLS / 256).then_some(markers)
}

/// None unless they agree with the markers, and fill the bytes.
fn names<'a>(bytes: &'a [u8], count: usize, markers: &[usize]) -> Option<Vec<&'a [u8]>> {
    let (mut rest, mut names) = (bytes, Vec::new());
    for position in 0..count {
        if position % 256 == 0 && markers[position / 256] != bytes.len() - rest.len() {
            return None;
        }
        let mut length = usize::from(*rest.split_off_first()?);
        if length > 0x7f {
            length = length & 0x7f | usize::from(*rest.split_off_first()?) << 7;
        }
        names.push(rest.split_off(..length)?);
    }
    (rest.len() < 8).then_some(names)
}
