//! The names of accounts. Only /etc/passwd is read: a directory service could make the broker wait.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use sealtrace_events::text::lossless;

const FRESH: Duration = Duration::from_secs(5);
const LONGEST_NAME: usize = 64;

#[derive(Default)]
pub struct Users {
    names: HashMap<u32, String>,
    read_at: Option<Instant>,
}

impl Users {
    pub fn refresh(&mut self) {
        if self.read_at.is_some_and(|at| at.elapsed() < FRESH) {
            return;
        }
        let accounts = std::fs::read("/etc/passwd").unwrap_or_default();
        // Of two names for one uid, the first counts.
        self.names = lossless(&accounts).lines().rev().filter_map(account).collect();
        self.read_at = Some(Instant::now());
    }

    pub fn name(&self, uid: u32) -> Option<String> {
        self.names.get(&uid).cloned()
    }
}

fn account(line: &str) -> Option<(u32, String)> {
    let mut parts = line.split(':');
    let name = parts.next().filter(|name| (1..=LONGEST_NAME).contains(&name.len()))?;
    Some((parts.nth(1)?.parse().ok()?, name.into()))
}
