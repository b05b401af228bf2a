//! The threads and objects that the kernel has defined, in bounded memory.

use std::hash::Hash;

use foldhash::HashMap;

/// Keeps what was defined in this epoch and in the one before.
pub struct Definitions<K, V> {
    current: HashMap<K, V>,
    previous: HashMap<K, V>,
}

impl<K, V> Default for Definitions<K, V> {
    fn default() -> Self {
        Self { current: HashMap::default(), previous: HashMap::default() }
    }
}

impl<K: Eq + Hash, V: Clone + PartialEq> Definitions<K, V> {
    pub fn get(&self, key: &K) -> Option<&V> {
        self.current.get(key).or_else(|| self.previous.get(key))
    }

    /// An equal value that is there already stays, since the encoder tells definitions apart by address.
    pub fn define(&mut self, key: K, value: V) {
        let value = self.get(&key).filter(|&known| *known == value).cloned().unwrap_or(value);
        self.current.insert(key, value);
    }

    pub fn in_this_epoch(&self) -> usize {
        self.current.len()
    }

    pub fn begin_epoch(&mut self) {
        self.previous = std::mem::take(&mut self.current);
    }
}
