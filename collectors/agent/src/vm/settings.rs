//! One guest's settings: flags, then its table in agent.toml, then defaults.

use std::path::PathBuf;

use sealtrace_vmm::Options;
use sealtrace_vmm::managed::Set;
use serde::Deserialize;

use super::arguments::{Log, Vm};
use super::control::{GuestArguments, Intercept, InterceptArguments};
use crate::arguments::Arguments;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::state::{Identity, State};

/// Each call that is looked into is compared with them all.
const MOST_REGISTERED: usize = 200;
const LONGEST_PATH: usize = 4095;

/// A `[guests.NAME]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GuestTable {
    domain: Option<String>,
    pub qmp: Option<PathBuf>,
    classified: Vec<String>,
    log: Option<Log>,
    intercept: Option<Intercept>,
}

pub struct Settings {
    /// With the guest's own name and state folder.
    pub config: Config,
    pub name: String,
    pub classified: Vec<String>,
    pub log: Log,
    guest: GuestArguments,
    way: InterceptArguments,
}

impl Settings {
    pub fn read(arguments: &Arguments, vm: &Vm) -> Result<Self> {
        let mut config = Config::load(arguments)?;
        let remembered = || Some(State::open(arguments.state.as_ref()?).ok()?.identity().ok()??.name);
        let name = vm.name.clone().or_else(remembered).or(vm.guest.domain.clone());
        let name = name.ok_or_else(|| Error::new("The guest has no name as a host; give --name HOST."))?;
        if name.is_empty() || name.starts_with('.') || name.contains('/') {
            return Err(Error::new(format!(
                "'{name}' cannot name a guest's folder; give --name another name."
            )));
        }
        if arguments.state.is_none() {
            config.state = config.guest_states.join(&name);
        }
        config.name = Some(name.clone());

        let table = config.guests.remove(&name);
        let mut guest = vm.guest.clone();
        if let Some(table) = table.as_ref().filter(|_| guest.target().is_err()) {
            if table.domain.is_some() && table.qmp.is_some() {
                return Err(Error::new(format!("[guests.{name}] has both `domain` and `qmp`; keep one.")));
            }
            (guest.qmp, guest.domain) = (table.qmp.clone(), table.domain.clone().or(Some(name.clone())));
        }
        let table = table.unwrap_or_default();
        let way = InterceptArguments {
            intercept: vm.intercept.intercept.or(table.intercept),
            ..vm.intercept.clone()
        };
        let classified = table.classified.iter().chain(&vm.classified).map(|path| checked_path(path));
        let (classified, log) =
            (classified.collect::<Result<_>>()?, vm.log.or(table.log).unwrap_or_default());
        Ok(Self { config, name, classified, log, guest, way })
    }

    pub fn tracer_options(&self) -> Result<Options> {
        Ok(self.way.options(self.guest.target()?))
    }

    pub fn intercept_name(&self) -> &'static str {
        match self.way.intercept.unwrap_or_default() {
            Intercept::Selective => "selective",
            Intercept::Hardware => "hardware",
        }
    }

    pub fn check_owner(&self, identity: &Identity) -> Result<()> {
        if identity.name.eq_ignore_ascii_case(&self.name) { Ok(()) } else { Err(self.not_its_own(identity)) }
    }

    pub fn not_its_own(&self, identity: &Identity) -> Error {
        Error::new(format!(
            "{} holds the log of the host {}; give each guest a state folder of its own.",
            self.config.state.display(),
            identity.name
        ))
    }

    /// Those of earlier runs, and then the new ones.
    pub fn registered(&self, set: &Set) -> Result<Vec<String>> {
        let mut paths = set.registered.clone();
        for path in &self.classified {
            if !paths.contains(path) {
                paths.push(path.clone());
            }
        }
        if paths.is_empty() && !matches!(self.log, Log::Calls) {
            return Err(Error::new(
                "No file is classified; give --classified PATH, or seal all with --log calls.",
            ));
        }
        if paths.len() > MOST_REGISTERED.max(set.registered.len()) {
            return Err(Error::new(format!(
                "At most {MOST_REGISTERED} paths can be classified; name their folders."
            )));
        }
        Ok(paths)
    }
}

/// Paths are compared as the guest's kernel writes them.
fn checked_path(path: &str) -> Result<String> {
    let names: Vec<_> = path.split('/').filter(|name| !name.is_empty() && *name != ".").collect();
    let remedy = match () {
        _ if !path.starts_with('/') => "begin it with /",
        _ if names.is_empty() => "name a file or a folder below it",
        _ if names.contains(&"..") => "write it without ..",
        _ if path.contains('*') => "name the folder, as there are no wildcards here",
        _ if path.len() > LONGEST_PATH || path.contains('\0') => "give a path that a file can have",
        _ => return Ok(format!("/{}", names.join("/"))),
    };
    Err(Error::new(format!("'{path:.200}' cannot be classified; {remedy}.")))
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::arguments::Command;

    fn read(text: &str, flags: &str) -> Result<Settings> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let words = format!("sealtrace-agent vm --config {} {flags}", file.path().display());
        let arguments = Arguments::parse_from(words.split_whitespace());
        let Command::Vm(vm) = &arguments.command else { unreachable!() };
        Settings::read(&arguments, vm)
    }

    #[test]
    fn a_guest_has_its_own_name_and_folder_and_its_flags_add_to_its_table() {
        let text = "name = 'hv'\nstate = '/hv'\n[guests.db]\nclassified = ['/a//b/']\nintercept = 'hardware'";
        let settings = read(text, "--name db --classified /c").unwrap();
        assert_eq!(settings.config.state, PathBuf::from("/var/lib/sealtrace-guests/db"));
        assert_eq!(
            (settings.config.name.as_deref(), settings.guest.domain.as_deref()),
            (Some("db"), Some("db"))
        );
        assert_eq!(
            (settings.classified.join(" "), settings.intercept_name()),
            ("/a/b /c".into(), "hardware")
        );
    }

    #[test]
    fn mistakes_say_what_to_change() {
        let refusal = |flags| read("[guests.x]\nqmp = 'q'\ndomain = 'd'", flags).err().unwrap().to_string();
        assert!(refusal("--pid 5").contains("give --name"));
        assert!(refusal("--name ../db").contains("cannot name a guest's folder"));
        assert!(refusal("--name x").contains("keep one"));
        for path in ["secret", "/", "/a/../b", "/hr/*.csv"] {
            assert!(read("", &format!("--domain db --classified {path}")).is_err(), "{path}");
        }
    }
}
