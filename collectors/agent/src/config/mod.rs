//! The settings in force: flags, then the TOML file, then defaults.

mod flags;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use crate::arguments::Arguments;
use crate::error::{Error, OnPath, Result, tell};
use crate::journal::SignerChoice;
use crate::privileges::is_roots_alone;
use crate::scope::{DEFAULT_RING_MIB, Scope};
use crate::source::{SYSTEM_LOG, SourceKind};
use crate::spool::Limits;
use crate::state::State;
use crate::templates::History;
use crate::vm::GuestTable;

const DEFAULT_FILE: &str = "/etc/sealtrace/agent.toml";

/// Each key is its flag's name, with underscores.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub state: PathBuf,
    pub server: Option<String>,
    pub ca: Option<PathBuf>,
    pub allow_plain_http: bool,
    pub name: Option<String>,
    pub token_file: Option<PathBuf>,
    pub machine_id_files: Vec<PathBuf>,
    pub source: SourceKind,
    pub follow: Option<PathBuf>,
    scope: Scope,
    ring_mib: f64,
    accept_templates: bool,
    seal_rules: Option<bool>,
    signer: Option<SignerChoice>,
    pub enclave: PathBuf,
    pub user: Option<String>,
    give_up_after: u32,
    spool_mib: f64,
    keep_hours: f64,
    pub peer_listen: Option<SocketAddr>,
    pub peer_address: Option<String>,
    pub replica_mib: f64,
    pub replica_hours: f64,
    pub tpm: Option<PathBuf>,
    pub tpm_minutes: f64,
    pub tpm_password_file: Option<PathBuf>,
    pub monitors: bool,
    pub monitor_socket: PathBuf,
    pub monitor_policy: Option<PathBuf>,
    pub guest_states: PathBuf,
    pub guests: BTreeMap<String, GuestTable>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            state: "/var/lib/sealtrace-agent".into(),
            server: None,
            ca: None,
            allow_plain_http: false,
            name: None,
            token_file: None,
            machine_id_files: vec!["/etc/machine-id".into(), "/sys/class/dmi/id/product_uuid".into()],
            source: SourceKind::File,
            follow: None,
            scope: Scope::HOST,
            ring_mib: DEFAULT_RING_MIB,
            accept_templates: false,
            seal_rules: None,
            signer: None,
            enclave: "/usr/lib/sealtrace-agent/enclave".into(),
            user: None,
            give_up_after: 60,
            spool_mib: 1024.0,
            keep_hours: 72.0,
            peer_listen: None,
            peer_address: None,
            replica_mib: 1024.0,
            replica_hours: 168.0,
            tpm: None,
            tpm_minutes: 10.0,
            tpm_password_file: None,
            monitors: false,
            monitor_socket: sealtrace_monitor_client::DEFAULT_SOCKET.into(),
            monitor_policy: None,
            guest_states: "/var/lib/sealtrace-guests".into(),
            guests: BTreeMap::new(),
        }
    }
}

impl Config {
    pub fn load(arguments: &Arguments) -> Result<Self> {
        let path = arguments.config.as_deref().unwrap_or(Path::new(DEFAULT_FILE));
        let mut config = match fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound && arguments.config.is_none() => {
                Self::default()
            }
            text => Self::parse(&text.on("read", path)?, path)?,
        };
        if config.accept_templates && !fs::metadata(path).is_ok_and(|file| is_roots_alone(&file)) {
            config.accept_templates = false;
            tell(format!("`accept_templates` is ignored; let only root own and write {}.", path.display()));
        }
        config.apply(arguments);
        config.check()?;
        Ok(config)
    }

    fn parse(text: &str, path: &Path) -> Result<Self> {
        let mut config: Self = toml::from_str(text).map_err(|error| {
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start.min(text.len()))];
            let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
            Error::new(format!("{}, line {line}: {}; correct the file.", path.display(), error.message()))
        })?;
        // A service's working directory is anyone's guess, so paths start at the file.
        let folder = path.parent().unwrap_or(Path::new(""));
        let optional = [
            &mut config.ca,
            &mut config.follow,
            &mut config.token_file,
            &mut config.tpm,
            &mut config.tpm_password_file,
            &mut config.monitor_policy,
        ];
        let required =
            [&mut config.state, &mut config.enclave, &mut config.monitor_socket, &mut config.guest_states];
        let optional = optional.into_iter().chain(config.guests.values_mut().map(|guest| &mut guest.qmp));
        for path in optional.flatten().chain(required).chain(&mut config.machine_id_files) {
            *path = folder.join(&path);
        }
        Ok(config)
    }

    fn check(&self) -> Result<()> {
        if !(self.spool_mib > 0.0 && self.spool_mib.is_finite()) {
            return Err(Error::new(format!(
                "The spool cannot hold {} MiB; give a size above 0.",
                self.spool_mib
            )));
        }
        if Duration::try_from_secs_f64(self.keep_hours * 3600.0).is_err() {
            return Err(Error::new(format!(
                "Blocks cannot be kept for {} hours; give 0 or more.",
                self.keep_hours
            )));
        }
        Ok(())
    }

    /// The kernel's rules say nothing about a log that is not this kernel's.
    pub fn seals_rules_for(&self, log: &Path) -> bool {
        self.seal_rules.unwrap_or(self.source == SourceKind::Multicast || log == Path::new(SYSTEM_LOG))
    }

    pub fn signer(&self) -> SignerChoice {
        self.signer.or(self.peer_listen.map(|_| SignerChoice::Isolated)).unwrap_or_default()
    }

    pub fn probe_options(&self) -> Result<sealtrace_probe::Options> {
        self.scope.with_ring(self.ring_mib)
    }

    pub fn template_history(&self, state: &State) -> History {
        History { state: state.clone(), accepts_offers: self.accept_templates }
    }

    pub fn patience(&self) -> Duration {
        Duration::from_secs(self.give_up_after.into())
    }

    pub fn spool_limits(&self) -> Limits {
        Limits {
            bytes: (self.spool_mib * f64::from(1 << 20)) as u64,
            keep: Duration::from_secs_f64(self.keep_hours * 3600.0),
        }
    }
}
