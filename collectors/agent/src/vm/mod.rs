//! `vm`: traces a guest from its hypervisor, and seals that as the log of a host of its own.
//!
//! ```text
//! watching (holds the guest) --Desk--> source (saves the managed set) --> capture --> journal | ship
//! ```

mod arguments;
mod control;
mod lists;
mod run;
mod saved;
mod settings;
mod source;
mod watching;

pub use arguments::Vm;
use arguments::{View, VmCommand};
use lists::Lists;
use saved::Saved;
pub use settings::GuestTable;
use settings::Settings;

use crate::arguments::Arguments;
use crate::error::{Error, Result};
use crate::report;
use crate::state::State;

pub fn execute(arguments: &Arguments, vm: &Vm) -> Result<()> {
    match &vm.command {
        None => report(&run::run(&Settings::read(arguments, vm)?)?, arguments.json),
        Some(VmCommand::List { view }) => {
            report(&list(&Settings::read(arguments, vm)?, *view)?, arguments.json)
        }
        Some(VmCommand::Control(command)) => command.run(),
    }
}

/// It takes no lock, so it works beside a tracer.
fn list(settings: &Settings, view: Option<View>) -> Result<Lists> {
    let folder = &settings.config.state;
    let never_traced =
        || Error::new(format!("{} has no traced guest; check --name, or run `vm` first.", folder.display()));
    let state = if folder.exists() { State::open(folder)? } else { return Err(never_traced()) };
    let mut lists = Lists::of(&settings.name, &Saved::read(&state)?.ok_or_else(never_traced)?.set, view);
    if !state.is_locked()? {
        lists.note("No tracer is attached, so this is how things stood when the last one stopped.".into());
    }
    Ok(lists)
}
