//! Counts each user's connections, and paces the creation of monitors.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::policy::Rights;

/// Of all users but root together.
const MOST_CONNECTIONS: u32 = 512;
/// Creating a monitor is the one request that costs the broker's own thread some time.
const BETWEEN_CREATIONS: Duration = Duration::from_millis(200);
const CREATIONS_AT_ONCE: u32 = 20;

struct Account {
    connections: u32,
    /// When the creations so far would all have been made, at the steady pace.
    paid_until: Instant,
}

#[derive(Clone, Default)]
pub struct Tickets(Arc<Mutex<HashMap<u32, Account>>>);

pub struct Ticket {
    tickets: Tickets,
    uid: u32,
}

impl Tickets {
    pub(super) fn take(&self, uid: u32, rights: &Rights) -> Result<Ticket, String> {
        if !rights.allow {
            return Err(Rights::DENIAL.into());
        }
        let (mut accounts, now) = (self.lock(), Instant::now());
        accounts.retain(|_, account| account.connections > 0 || account.paid_until > now);
        let of_users: u32 =
            accounts.iter().filter(|(uid, _)| **uid != 0).map(|(_, one)| one.connections).sum();
        if uid != 0 && of_users >= MOST_CONNECTIONS {
            return Err(format!("the broker has {MOST_CONNECTIONS} connections, its limit; try again later"));
        }
        let account = accounts.entry(uid).or_insert(Account { connections: 0, paid_until: now });
        if account.connections >= rights.connections {
            let most = rights.connections;
            return Err(format!(
                "your quota of connections is {most}, and all are open; close one, or ask the admin"
            ));
        }
        account.connections += 1;
        Ok(Ticket { tickets: self.clone(), uid })
    }

    pub fn connections(&self) -> u32 {
        self.lock().values().map(|account| account.connections).sum()
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<u32, Account>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ticket {
    /// How long to wait before creating a monitor.
    pub fn book_creation(&self) -> Duration {
        let (mut accounts, now) = (self.tickets.lock(), Instant::now());
        let Some(account) = accounts.get_mut(&self.uid).filter(|_| self.uid != 0) else {
            return Duration::ZERO;
        };
        account.paid_until = account.paid_until.max(now) + BETWEEN_CREATIONS;
        (account.paid_until - now).saturating_sub(BETWEEN_CREATIONS * CREATIONS_AT_ONCE)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.tickets.lock().entry(self.uid).and_modify(|account| account.connections -= 1);
    }
}
