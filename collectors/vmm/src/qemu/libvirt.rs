//! libvirt keeps a pid file for each running domain, so its daemon need not be asked.

use std::path::PathBuf;
use std::{env, fs};

use crate::error::{Result, TraceError};

/// The user's own session comes before the system's.
fn folders() -> Vec<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let cache = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let session = variable("XDG_RUNTIME_DIR").or_else(cache).map(|base| base.join("libvirt/qemu/run"));
    session.into_iter().chain(["/run/libvirt/qemu".into()]).collect()
}

pub fn pid_of(domain: &str) -> Result<u32> {
    let folders = folders();
    for folder in folders.iter().filter(|_| !domain.contains('/')) {
        let path = folder.join(format!("{domain}.pid"));
        match fs::read_to_string(&path).map(|text| text.trim().parse()) {
            Ok(Ok(pid)) => return Ok(pid),
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                return Err(TraceError::setup(format!(
                    "Cannot read {}; run the agent as root.",
                    path.display()
                )));
            }
            _ => {}
        }
    }
    let folders: Vec<_> = folders.iter().map(|folder| folder.display().to_string()).collect();
    Err(TraceError::setup(format!(
        "libvirt runs no domain named {domain} (looked in {}); check `virsh list`, as the domain's owner.",
        folders.join(" and ")
    )))
}
