//! `record`: prints what the probe sees as audit lines, unsealed.

mod held;
mod printer;

use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use held::Held;
pub use held::hold;
use printer::Printer;
use rustix::process::Signal;
use rustix::thread::CapabilitySet;
use sealtrace_probe::Probe;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::arguments::Record;
use crate::error::{Result, tell};
use crate::privileges::confine;
use crate::scope::Scope;
use crate::service;
use crate::templates::Text;

const POLL: Duration = Duration::from_millis(20);
/// As often as a sealed block closes.
const BETWEEN_SWEEPS: Duration = Duration::from_secs(1);
const SWEEPS_BETWEEN_DEFINITIONS: u32 = 60;
/// Ctrl-C reaches the command too, whose end is worth recording.
const GRACE: Duration = Duration::from_secs(2);
const INTERRUPTED: u8 = 130;

pub fn record(options: &Record) -> Result<ExitCode> {
    let templates = options.templates.as_deref().map(Text::read).transpose()?;
    let stop = service::on_signals(&[SIGTERM, SIGINT, SIGHUP], &[])?;
    let (scope, mut command) = match &options.scope {
        Some(scope) => (scope.clone(), None),
        None => {
            let command = Held::start(&options.command)?;
            (Scope(sealtrace_probe::Scope::Tree(command.pid())), Some(command))
        }
    };
    let mut probe = Probe::start(scope.with_ring(options.ring_mib)?)?;
    if let Some(templates) = &templates {
        probe.set_templates(Some(&templates.set), options.merge)?;
    }
    let mut printer = Printer::open(options.out.as_deref())?;
    confine(None, CapabilitySet::empty())?;
    match &mut command {
        Some(command) => command.release(),
        None => tell(format!("Recording {scope}; press Ctrl-C to stop.")),
    }

    let code = print_until_end(&mut probe, &mut printer, command.as_mut(), &stop)?;
    probe.stop()?;
    while !printer.print_some(&mut probe)? {}
    if printer.lost > 0 {
        tell(format!(
            "The ring was full, so {} events were lost and their serials are skipped; raise --ring-mib.",
            printer.lost
        ));
    }
    Ok(code.into())
}

fn print_until_end(
    probe: &mut Probe,
    printer: &mut Printer,
    mut command: Option<&mut Held>,
    stop: &AtomicBool,
) -> Result<u8> {
    let (mut swept_at, mut sweeps, mut stopped_at) = (Instant::now(), 0, None);
    loop {
        let caught_up = printer.print_some(probe)?;
        if let Some(code) = command.as_mut().and_then(|command| command.exit_code()) {
            return Ok(code);
        }
        let now = Instant::now();
        if stop.load(Ordering::Relaxed) {
            let Some(command) = &command else { return Ok(0) };
            if now - *stopped_at.get_or_insert(now) >= GRACE {
                command.signal(Signal::TERM);
                return Ok(INTERRUPTED);
            }
        }
        if now - swept_at >= BETWEEN_SWEEPS {
            probe.sweep()?;
            (swept_at, sweeps) = (now, (sweeps + 1) % SWEEPS_BETWEEN_DEFINITIONS);
            if sweeps == 0 {
                printer.define_templates_again();
            }
        } else if caught_up {
            probe.wait(POLL);
        }
    }
}
