//! The rule keys of an instance's steps, as a match lists them: `14*"io",1*"sleep"`.
//!
//! Each is a count and what followed `key=` in so many steps, which is nothing if they had no such field.

use sealtrace_events::text::unsigned;

/// The kernel's limit, in hex.
const LONGEST: usize = 2 * 256;

pub(crate) fn can_pack(key: &[u8]) -> bool {
    key.len() <= LONGEST && key.iter().all(|&byte| byte.is_ascii_graphic() && byte != b',')
}

#[derive(Default, PartialEq, Eq)]
pub(crate) struct Packer {
    runs: Vec<(usize, Vec<u8>)>,
}

impl Packer {
    pub fn push(&mut self, key: &[u8]) {
        match self.runs.last_mut() {
            Some((count, last)) if last == key => *count += 1,
            _ => self.runs.push((1, key.into())),
        }
    }

    pub fn packed(&self) -> Vec<u8> {
        let runs = self.runs.iter().map(|(count, key)| [format!("{count}*").as_bytes(), key].concat());
        runs.collect::<Vec<_>>().join(&b',')
    }
}

/// `None` unless there is one for each step. An empty list says that no step had the field.
pub(crate) fn unpack(packed: &[u8], steps: usize) -> Option<Vec<&[u8]>> {
    if packed.is_empty() {
        return Some(vec![&[]; steps]);
    }
    let mut keys = Vec::with_capacity(steps);
    for run in packed.split(|&byte| byte == b',') {
        let star = run.iter().position(|&byte| byte == b'*')?;
        let (count, key) = (usize::try_from(unsigned(&run[..star], 10)?).ok()?, &run[star + 1..]);
        if count > steps - keys.len() || !can_pack(key) {
            return None;
        }
        keys.resize(keys.len() + count, key);
    }
    (keys.len() == steps).then_some(keys)
}
