//! A program's arguments, from its EXECVE records.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::fields::RawValue;
use crate::line::Record;
use crate::text::unsigned;

/// An argument that the records lack is shown as empty. This bounds how many a forged `argc` can conjure.
const MOST_MISSING: usize = 1024;

/// Long arguments come in pieces, `a2[0]`, `a2[1]`, over several records.
pub fn arguments<'a>(records: impl Iterator<Item = &'a Record<'a>>) -> Vec<Cow<'a, [u8]>> {
    let mut pieces: BTreeMap<(usize, usize), RawValue<'a>> = BTreeMap::new();
    let mut declared = 0;
    for (key, value) in records.flat_map(Record::fields) {
        if key == b"argc" {
            declared = value.decimal().unwrap_or(0);
        } else if let Some(position) = position(key) {
            pieces.insert(position, value);
        }
    }
    let most = pieces.len() + MOST_MISSING;
    let mut arguments: Vec<Cow<'a, [u8]>> = vec![Cow::Borrowed(&[]); declared.min(most)];
    for ((index, piece), value) in pieces {
        let index = index.min(most.max(arguments.len()));
        if index >= arguments.len() {
            arguments.resize(index + 1, Cow::Borrowed(&[]));
        }
        let bytes = value.string().unwrap_or_default();
        if piece == 0 {
            arguments[index] = bytes;
        } else {
            arguments[index].to_mut().extend_from_slice(&bytes);
        }
    }
    arguments
}

/// `a2` is (2, 0) and `a2[1]` is (2, 1).
fn position(key: &[u8]) -> Option<(usize, usize)> {
    let number = |digits| usize::try_from(unsigned(digits, 10)?).ok();
    let key = key.strip_prefix(b"a")?;
    match key.iter().position(|&byte| byte == b'[') {
        Some(bracket) => Some((number(&key[..bracket])?, number(key[bracket + 1..].strip_suffix(b"]")?)?)),
        None => Some((number(key)?, 0)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bodies: &[&str]) -> Vec<String> {
        let records: Vec<_> = bodies.iter().map(|body| Record::new(b"EXECVE", body.as_bytes())).collect();
        arguments(records.iter()).iter().map(|bytes| String::from_utf8(bytes.to_vec()).unwrap()).collect()
    }

    #[test]
    fn pieces_are_joined_in_their_own_order() {
        let bodies = [r#"a1[1]=6364 a2="z""#, r#"argc=3 a0="sh" a1_len=8 a1[0]=6162"#];
        assert_eq!(read(&bodies), ["sh", "abcd", "z"]);
    }

    #[test]
    fn a_missing_argument_keeps_its_place() {
        assert_eq!(read(&[r#"argc=4 a0="grep" a2="f""#]), ["grep", "", "f", ""]);
    }

    #[test]
    fn a_forged_count_takes_no_memory() {
        let arguments = read(&[r#"argc=4000000000 a0="x" a3999999999="y""#]);
        assert!(arguments.len() < 2 * MOST_MISSING);
        assert_eq!(arguments.last().unwrap(), "y");
    }
}
