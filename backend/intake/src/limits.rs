//! What one received file may cost. A file that is not packed has no limit.

use std::cell::{Cell, RefCell};

use crate::error::{Error, Result};
use crate::manifest::Remark;

/// Expansion up to this many bytes is never called a bomb, whatever its ratio.
pub const FREE_EXPANSION: u64 = 256 << 20;
/// Very repetitive audit logs reach several hundred to one; gzip alone packs zeros 1,030 to one.
pub const MAX_EXPANSION_RATIO: u64 = 1000;
/// Each compression or archive is one layer, so a `.tar.gz` has two.
pub const MAX_NESTING: usize = 8;
pub const MAX_MEMBERS: u64 = 200_000;
/// Longer member names are shortened, since each is kept in memory and in the manifest.
pub const MAX_MEMBER_NAME: usize = 512;
/// The most memory that a compressed stream may ask for as its window: 2^27 bytes.
pub const MAX_WINDOW_LOG: u32 = 27;
pub const MAX_JSON_NESTING: usize = 64;
pub const MAX_RECORD: usize = sealtrace_evidence::limits::MAX_RECORD_BYTES;
const MAX_WARNINGS: usize = 1000;

/// The running account of one received file, shared by all the readers stacked on it.
pub(crate) struct Account {
    path: String,
    packed: Cell<u64>,
    expanded: Cell<u64>,
    members: Cell<u64>,
    warnings: RefCell<Vec<Remark>>,
}

impl Account {
    pub fn new(path: &str) -> Self {
        Self {
            path: path.to_owned(),
            packed: Cell::new(0),
            expanded: Cell::new(0),
            members: Cell::new(0),
            warnings: RefCell::default(),
        }
    }

    /// `packed` counts received bytes only; `expanded` adds up over all layers.
    pub fn charge_expansion(&self, packed: usize, expanded: usize) -> Result<()> {
        self.packed.set(self.packed.get() + packed as u64);
        self.expanded.set(self.expanded.get() + expanded as u64);
        if self.expanded.get() > FREE_EXPANSION.max(self.packed.get().saturating_mul(MAX_EXPANSION_RATIO)) {
            return Err(Error::Bomb { path: self.path.clone() });
        }
        Ok(())
    }

    pub fn charge_member(&self) -> Result<()> {
        self.members.set(self.members.get() + 1);
        if self.members.get() > MAX_MEMBERS {
            return Err(Error::TooManyMembers { path: self.path.clone() });
        }
        Ok(())
    }

    pub fn check_nesting(&self, layers: usize) -> Result<()> {
        if layers > MAX_NESTING {
            return Err(Error::TooDeep { path: self.path.clone() });
        }
        Ok(())
    }

    pub fn warn(&self, path: &str, reason: impl Into<String>) {
        let mut warnings = self.warnings.borrow_mut();
        if warnings.len() < MAX_WARNINGS {
            warnings.push(Remark::new(path, reason));
        } else if warnings.len() == MAX_WARNINGS {
            warnings.push(Remark::new(&self.path, "has further damage, which is not listed"));
        }
    }

    pub fn into_warnings(self) -> Vec<Remark> {
        self.warnings.into_inner()
    }
}
