//! Counts the processes that had the pid of an earlier one. An exec is no reuse.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// Enough for every pid that Linux can give out.
const MOST_WORDS: usize = (1 << 22) / 64;

#[derive(Default, Serialize, Deserialize)]
pub struct Pids {
    /// A bit for each pid so far.
    words: HashMap<u32, u64>,
    pub reused: u64,
}

impl Pids {
    /// Once for each process, as it first becomes a node.
    pub fn note(&mut self, pid: u32) {
        let (word, bit) = (pid / 64, 1 << (pid % 64));
        if let Some(bits) = self.words.get_mut(&word) {
            self.reused += u64::from(*bits & bit != 0);
            *bits |= bit;
        } else if self.words.len() < MOST_WORDS {
            self.words.insert(word, bit);
        }
    }
}
