//! What the checks of a server's messages and checkpoints have in common.

use core::fmt;

use crate::{Fault, ServerKey};

/// Says whether `signature` is `key`'s over `message` (RFC 8032). An agent, an enclave and an offline
/// verifier each have a library for that already, so this crate brings none.
pub type Ed25519 = fn(key: &ServerKey, message: &[u8], signature: &[u8; 64]) -> bool;

/// Why something is not a server's word. Test vectors name these classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rejection {
    Malformed,
    Unsupported,
    OtherServer,
    BadSignature,
    WrongLog,
}

impl Rejection {
    /// The name of this class in the specification.
    pub fn class(self) -> &'static str {
        self.describe().0
    }

    fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::Malformed => ("malformed", "it is malformed"),
            Self::Unsupported => ("unsupported", "it names an unknown version, algorithm or type"),
            Self::OtherServer => ("other-server", "it names another server's key"),
            Self::BadSignature => ("bad-signature", "the server's key did not sign it"),
            Self::WrongLog => ("wrong-log", "it is about another log"),
        }
    }
}

impl From<Fault> for Rejection {
    fn from(fault: Fault) -> Self {
        if fault == Fault::Unsupported { Self::Unsupported } else { Self::Malformed }
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.describe().1)
    }
}

impl core::error::Error for Rejection {}
