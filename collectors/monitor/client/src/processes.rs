//! Which processes a monitor watches.

use std::ops::{BitAnd, BitOr, Not};
use std::path::PathBuf;

/// One of the four user ids, or group ids, that a process has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Id {
    /// Who started the process.
    Real,
    /// Whose rights it has now.
    Effective,
    /// Whose rights it may take back.
    Saved,
    /// Whose rights it has over files.
    FileSystem,
}

/// A condition on processes, tested at each event. Combine them with `&`, `|` and `!`.
///
/// Whatever it says, a monitor sees only processes that its owner may see, and never itself.
///
/// ```
/// use sealtrace_monitor_client::{Id, Processes};
///
/// // All of one user's processes, but for 1468 and whatever that starts.
/// let watched = Processes::User(Id::Real, 1001) & !Processes::tree(1468);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Processes {
    /// Every process.
    All,
    /// Those with this user id.
    User(Id, u32),
    /// Those with this group id.
    Group(Id, u32),
    /// The process that has this pid when the monitor is created, and no later holder of it.
    Pid(u32),
    /// That process's descendants, present and future, even once orphaned; not the process itself.
    DescendantsOf(u32),
    /// Those that run the file which this path names when the monitor is created.
    Executable(PathBuf),
    /// Those that meet every condition.
    And(Vec<Processes>),
    /// Those that meet any condition.
    Or(Vec<Processes>),
    /// Those that do not meet the condition.
    Not(Box<Processes>),
}

impl Processes {
    /// A process and its descendants.
    pub fn tree(pid: u32) -> Self {
        Self::Pid(pid) | Self::DescendantsOf(pid)
    }

    /// The calling process's descendants. A child started after the monitor is watched from its
    /// first instruction.
    pub fn my_descendants() -> Self {
        Self::DescendantsOf(std::process::id())
    }

    /// Those that run this file, under any of its names.
    pub fn executable(path: impl Into<PathBuf>) -> Self {
        Self::Executable(path.into())
    }

    /// This condition and all within it, each before its parts, from left to right.
    #[doc(hidden)]
    pub fn terms(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let term = pending.pop()?;
            pending.extend(term.parts().iter().rev());
            Some(term)
        })
    }

    pub(crate) fn parts(&self) -> &[Self] {
        match self {
            Self::And(parts) | Self::Or(parts) => parts,
            Self::Not(part) => std::slice::from_ref(part),
            _ => &[],
        }
    }
}

impl BitAnd for Processes {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        let mut parts = if let Self::And(parts) = self { parts } else { vec![self] };
        parts.push(other);
        Self::And(parts)
    }
}

impl BitOr for Processes {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        let mut parts = if let Self::Or(parts) = self { parts } else { vec![self] };
        parts.push(other);
        Self::Or(parts)
    }
}

impl Not for Processes {
    type Output = Self;
    fn not(self) -> Self {
        Self::Not(Box::new(self))
    }
}
