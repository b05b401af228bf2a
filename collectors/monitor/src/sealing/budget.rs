//! How many bytes each owner may add to the host's log.

use std::time::Instant;

use foldhash::HashMap;

const KIB: f64 = 1024.0;
const MIB: f64 = 1024.0 * KIB;

#[derive(Clone, Copy)]
struct Rate {
    each_second: f64,
    burst: f64,
}

pub struct Rates {
    root: Rate,
    each_user: Rate,
    /// One person can have thousands of uids, through /etc/subuid.
    all_users: Rate,
}

pub const HITS: Rates = Rates {
    root: Rate { each_second: MIB, burst: 64.0 * MIB },
    each_user: Rate { each_second: 4.0 * KIB, burst: MIB },
    all_users: Rate { each_second: 16.0 * KIB, burst: 4.0 * MIB },
};
pub const REPORTS: Rates = Rates {
    root: Rate { each_second: 64.0 * KIB, burst: 4.0 * MIB },
    each_user: Rate { each_second: 256.0, burst: 128.0 * KIB },
    all_users: Rate { each_second: 2.0 * KIB, burst: MIB },
};

/// A token bucket that may go into debt by one record, whose size is not known until it is made.
struct Bucket {
    rate: Rate,
    bytes: f64,
    filled_at: Instant,
}

impl Bucket {
    fn full(rate: Rate, now: Instant) -> Self {
        Self { rate, bytes: rate.burst, filled_at: now }
    }

    fn level(&mut self, now: Instant) -> f64 {
        let earned = now.saturating_duration_since(self.filled_at).as_secs_f64() * self.rate.each_second;
        (self.bytes, self.filled_at) = (self.rate.burst.min(self.bytes + earned), now.max(self.filled_at));
        self.bytes
    }
}

pub struct Budget {
    rates: &'static Rates,
    owners: HashMap<u32, Bucket>,
    all_users: Bucket,
}

impl Budget {
    pub fn new(rates: &'static Rates) -> Self {
        Self { rates, owners: HashMap::default(), all_users: Bucket::full(rates.all_users, Instant::now()) }
    }

    pub fn allows(&mut self, owner: u32, now: Instant) -> bool {
        let rate = if owner == 0 { self.rates.root } else { self.rates.each_user };
        (owner == 0 || self.all_users.level(now) > 0.0)
            && self.owners.entry(owner).or_insert(Bucket::full(rate, now)).level(now) > 0.0
    }

    /// After [`Self::allows`].
    pub fn spend(&mut self, owner: u32, bytes: usize) {
        let shared = (owner != 0).then_some(&mut self.all_users);
        for bucket in self.owners.get_mut(&owner).into_iter().chain(shared) {
            bucket.bytes -= bytes as f64;
        }
    }

    pub fn forget_idle(&mut self, now: Instant) {
        self.owners.retain(|_, bucket| bucket.level(now) < bucket.rate.burst);
    }
}
