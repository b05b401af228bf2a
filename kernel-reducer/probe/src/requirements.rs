//! What the probe needs of the build, the kernel and the process, checked first for the sake of clear errors.

use std::path::Path;

use aya::{Btf, Endianness};
use rustix::thread::{CapabilitySet, capabilities};

use crate::error::{Error, Result};

const OLDEST_KERNEL: (u32, u32) = (6, 1);

/// Returns the kernel's BTF.
pub fn check(object: &[u8]) -> Result<Btf> {
    if cfg!(not(any(target_arch = "x86_64", target_arch = "aarch64"))) {
        return Err(Error::Architecture(std::env::consts::ARCH));
    }
    if object.is_empty() {
        return Err(Error::NotBuilt);
    }
    check_release(&rustix::system::uname().release().to_string_lossy())?;
    check_privileges(capabilities(None).map_err(|_| Error::Privileges)?.effective)?;
    read_btf(Path::new("/sys/kernel/btf/vmlinux"))
}

fn check_release(release: &str) -> Result<()> {
    let mut numbers = release.split(|letter: char| !letter.is_ascii_digit()).map(str::parse::<u32>);
    match (numbers.next(), numbers.next()) {
        (Some(Ok(major)), Some(Ok(minor))) if (major, minor) < OLDEST_KERNEL => {
            Err(Error::OldKernel(release.into()))
        }
        _ => Ok(()),
    }
}

fn check_privileges(held: CapabilitySet) -> Result<()> {
    let suffices =
        held.contains(CapabilitySet::SYS_ADMIN) || held.contains(CapabilitySet::BPF | CapabilitySet::PERFMON);
    if suffices { Ok(()) } else { Err(Error::Privileges) }
}

fn read_btf(path: &Path) -> Result<Btf> {
    let bytes = std::fs::read(path).map_err(|error| Error::NoBtf(error.to_string()))?;
    Btf::parse(&bytes, Endianness::default()).map_err(|error| Error::NoBtf(error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_lack_is_named_with_the_fallback() {
        let refusals = [
            (check_release("5.15.0-91-generic").err(), "5.15.0-91-generic"),
            (check_release("6.0").err(), "6.1 or later"),
            (check_privileges(CapabilitySet::BPF).err(), "CAP_PERFMON"),
            (read_btf(Path::new("/no/such/file")).err(), "CONFIG_DEBUG_INFO_BTF"),
            (check(&[]).err(), "install clang"),
        ];
        for (error, cause) in refusals {
            let text = error.unwrap().to_string();
            assert!(text.contains(cause) && text.contains("auditd source"), "{text}");
        }
        assert!(check_release("6.1.0-18-amd64").is_ok() && check_release("7.0-rc1").is_ok());
    }
}
