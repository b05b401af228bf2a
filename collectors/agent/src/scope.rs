//! What the probe watches, as a flag or the configuration file spells it.

use std::fmt;
use std::str::FromStr;

use sealtrace_probe::Options;
use serde::Deserialize;

use crate::error::{Error, Result};

pub const DEFAULT_RING_MIB: f64 = 32.0;
const RING_MIB: std::ops::RangeInclusive<f64> = 0.0625..=1024.0;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Scope(pub sealtrace_probe::Scope);

impl Scope {
    pub const HOST: Self = Self(sealtrace_probe::Scope::Host);

    pub fn with_ring(&self, mib: f64) -> Result<Options> {
        if !RING_MIB.contains(&mib) {
            let (least, most) = RING_MIB.into_inner();
            return Err(Error::new(format!("The ring cannot hold {mib} MiB; give from {least} to {most}.")));
        }
        let ring_bytes = ((mib * f64::from(1 << 20)) as u32).next_power_of_two();
        Ok(Options { scope: self.0.clone(), ring_bytes })
    }
}

impl FromStr for Scope {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        use sealtrace_probe::Scope::{Cgroup, Host, Tree};
        let scope = match text.split_once(':') {
            None if text == "host" => Some(Host),
            Some(("cgroup", path)) if path.starts_with('/') => Some(Cgroup(path.into())),
            Some(("tree", pid)) => pid.parse().ok().map(Tree),
            _ => None,
        };
        scope.map(Self).ok_or("a scope is host, cgroup:/sys/fs/cgroup/PATH or tree:PID")
    }
}

impl TryFrom<String> for Scope {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            sealtrace_probe::Scope::Host => out.write_str("host"),
            sealtrace_probe::Scope::Cgroup(path) => write!(out, "cgroup:{}", path.display()),
            sealtrace_probe::Scope::Tree(pid) => write!(out, "tree:{pid}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_is_shown_as_it_was_spelled_and_a_near_miss_is_never_the_host() {
        for text in ["host", "cgroup:/sys/fs/cgroup/a:b.slice", "tree:42"] {
            assert_eq!(text.parse::<Scope>().unwrap().to_string(), text);
        }
        for text in ["", "host:", "tree", "tree:", "tree:-1", "cgroup:", "cgroup:a"] {
            assert!(text.parse::<Scope>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_ring_is_rounded_up_and_bounded() {
        assert_eq!(Scope::HOST.with_ring(3.0).unwrap().ring_bytes, 4 << 20);
        assert!([0.0, 2048.0, f64::NAN].iter().all(|&mib| Scope::HOST.with_ring(mib).is_err()));
    }
}
