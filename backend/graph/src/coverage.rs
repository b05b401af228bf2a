//! Which kinds of call a boot's log holds, and so what its rules could not have shown.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Coverage {
    pub execs: bool,
    pub forks: bool,
    pub exits: bool,
    pub opens: bool,
    pub closes: bool,
    pub dups: bool,
    pub reads: bool,
    pub writes: bool,
    pub network: bool,
    /// A ring was set up, whose reads and writes are not system calls.
    pub io_uring: bool,
    /// It is a guest's, and was made from outside it.
    pub outside: bool,
    /// Some of it holds only the calls that changed what holds classified data.
    pub changes_only: bool,
}

impl Coverage {
    /// The probe logs every kind, whether or not one has turned up yet.
    pub(crate) fn with_all_calls(self) -> Self {
        let [execs, forks, exits, opens, closes, dups, reads, writes, network] = [true; 9];
        Self { execs, forks, exits, opens, closes, dups, reads, writes, network, ..self }
    }
}
