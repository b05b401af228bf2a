//! The admin's policy: what each user may ask for.

mod file;
mod judge;
#[cfg(test)]
mod tests;
mod watch;

use std::time::Duration;

use sealtrace_monitor_client::wire::MAX_BUFFER;
use sealtrace_monitor_client::{Fields, Ops};

use file::Section;
pub use judge::Usage;
pub use watch::Watch;

const DEFAULT_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub struct Policy {
    /// How long a monitor that does not read may keep a process waiting.
    pub patience: Duration,
    default: Section,
    exceptions: Vec<Section>,
}

/// One user's. The numbers count all of that user's monitors together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rights {
    pub allow: bool,
    narrow: bool,
    only_descendants: bool,
    operations: Ops,
    fields: Fields,
    synchronous: bool,
    reliable: bool,
    seal: bool,
    alert: bool,
    monitors: u32,
    rules: u32,
    buffer: u32,
    pub connections: u32,
    pub sealed_per_second: u32,
}

impl Default for Policy {
    fn default() -> Self {
        Self { patience: DEFAULT_PATIENCE, default: Section::default(), exceptions: Vec::new() }
    }
}

impl Policy {
    /// Root is bound only by the exceptions that name it, so that no broad rule locks the admin out.
    pub fn rights(&self, uid: u32, groups: &[u32]) -> Rights {
        let mut rights = Rights::built_in(uid);
        if uid != 0 {
            self.default.lay_over(&mut rights);
        }
        let groups = if uid == 0 { &[] } else { groups };
        for exception in self.exceptions.iter().filter(|exception| exception.is_for(uid, groups)) {
            exception.lay_over(&mut rights);
        }
        rights
    }
}

impl Rights {
    fn built_in(uid: u32) -> Self {
        let of = |user, root| if uid == 0 { root } else { user };
        Self {
            allow: true,
            narrow: true,
            only_descendants: false,
            operations: Ops::FILE | Ops::SOCKET | Ops::PROCESS,
            fields: Fields::USUAL | Fields::DATA,
            synchronous: true,
            reliable: true,
            seal: true,
            alert: true,
            monitors: of(8, 64),
            rules: of(512, 8192),
            buffer: of(MAX_BUFFER / 4, MAX_BUFFER * 4),
            connections: of(16, 128),
            sealed_per_second: of(100, u32::MAX),
        }
    }
}
