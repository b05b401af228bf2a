//! `monitor`: prints what a user's own processes do, as JSON lines.

mod family;
mod options;
mod printer;
mod signals;

use std::fmt::Display;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use family::Family;
pub use options::Options;
use printer::Printer;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::Signal;
use sealtrace_monitor_client::{Monitor, Object, Rule, Scope, Spec};
use signals::{Signals, came_from_keyboard};

use crate::error::{Error, Result, reason, tell};

/// Descendants that end about when the command does are not worth a word.
const STRAGGLING: Duration = Duration::from_secs(1);
const FAILED: u8 = 2;

pub fn monitor(options: &Options) -> Result<ExitCode> {
    let spec = options.spec()?;
    let printer = Printer::open(options.output.as_deref())?;
    let monitor = match &options.socket {
        Some(socket) => Monitor::create_at(socket, &spec),
        None => Monitor::create(&spec),
    }?;
    for narrowing in monitor.narrowed() {
        tell(format!("This host's policy narrowed the monitor: {}.", narrowing.trim_end_matches('.')));
    }
    let (signals, waker) = Signals::handle(!options.command.is_empty()).map_err(|error| {
        Error::new(format!("Cannot handle signals ({}); check your limits.", reason(&error)))
    })?;
    let family = if options.command.is_empty() {
        tell(format!("Watching, as monitor {}; press Ctrl-C to stop.", monitor.id()));
        None
    } else {
        Some(Family::start(&options.command, options.output.is_some(), waker)?)
    };
    let (monitor, straggling) = (Some(monitor), Straggling::No);
    Ok(Watch { spec, monitor, printer, signals, family, straggling, must_stop: false, has_failed: false }
        .run()
        .into())
}

enum Straggling {
    No,
    Since(Instant),
    Told,
}

struct Watch {
    spec: Spec,
    /// `None` once the watch is over. A command still runs to its end, as it would have unwatched.
    monitor: Option<Monitor>,
    printer: Printer,
    signals: Signals,
    family: Option<Arc<Family>>,
    straggling: Straggling,
    must_stop: bool,
    has_failed: bool,
}

impl Watch {
    fn run(mut self) -> u8 {
        loop {
            let turn = self.obey_signals().and_then(|()| self.print_some());
            let is_idle = turn.unwrap_or_else(|error| {
                self.fail(&error);
                true
            });
            self.end_if_pointless();
            if self.is_over() {
                break;
            } else if is_idle {
                self.wait();
            }
        }
        if let Err(error) = self.print_rest() {
            self.fail(&error);
        }
        if self.printer.dropped > 0 {
            tell(format!("{} events were dropped; raise --buffer, or read faster.", self.printer.dropped));
        }
        if self.has_failed { FAILED } else { self.family.and_then(|family| family.exit_code()).unwrap_or(0) }
    }

    fn running_command(&self) -> Option<&Family> {
        self.family.as_deref().filter(|family| family.exit_code().is_none())
    }

    fn obey_signals(&mut self) -> Result<()> {
        while self.family.as_deref().is_none_or(Family::has_started)
            && let Some(signal) = self.signals.take()
        {
            match (signal, &mut self.monitor) {
                (Signal::USR1, Some(monitor)) => {
                    monitor.disable().map(|()| tell("Disabled until SIGUSR2."))?
                }
                (Signal::USR2, Some(monitor)) => monitor.enable().map(|()| tell("Enabled."))?,
                (Signal::USR1 | Signal::USR2, None) => {}
                _ => match self.running_command() {
                    // An interactive command may outlive many of these, and its descendants with it.
                    Some(_) if came_from_keyboard(signal) => {}
                    Some(command) => {
                        command.signal(signal);
                        self.must_stop = true;
                    }
                    None => self.must_stop = true,
                },
            }
        }
        Ok(())
    }

    /// Says whether nothing had come. A batch is written out before more is asked for, as that frees
    /// the processes which wait on it.
    fn print_some(&mut self) -> Result<bool> {
        let Some(monitor) = &mut self.monitor else { return Ok(true) };
        let Some(first) = monitor.receive_within(Duration::ZERO)? else { return Ok(true) };
        self.printer.print(&first)?;
        while monitor.pending() > 0 {
            self.printer.print(&monitor.receive()?)?;
        }
        self.printer.flush().map(|()| false)
    }

    fn print_rest(&mut self) -> Result<()> {
        let flushed = self.monitor.as_mut().map_or(Ok(()), Monitor::flush);
        if self.monitor.as_ref().is_some_and(|monitor| monitor.pending() > 0) {
            self.print_some()?;
        }
        Ok(flushed?)
    }

    fn fail(&mut self, error: &Error) {
        tell(error);
        self.has_failed = true;
        self.end_watch("The command");
    }

    fn end_watch(&mut self, subject: &str) {
        if self.monitor.take().is_some() && self.running_command().is_some() {
            tell(format!("{subject} runs on unwatched."));
        }
    }

    fn end_if_pointless(&mut self) {
        if self.printer.out().is_none() && !self.spec.seal {
            self.end_watch("Nothing reads the events, so the command");
        }
        let is_spent = |(place, rule): (usize, &Rule)| {
            matches!(rule.object, Object::File(_, Scope::Ignore))
                || self.printer.removed_rules.contains(&place)
        };
        if self.family.is_none() && !self.must_stop && self.spec.rules.iter().enumerate().all(is_spent) {
            tell("No watched file is left.");
            self.must_stop = true;
        }
    }

    fn is_over(&self) -> bool {
        self.running_command().is_none()
            && (self.must_stop
                || self.monitor.is_none()
                || self.family.as_deref().is_some_and(Family::has_ended))
    }

    fn wait(&mut self) {
        let patience = self.mention_stragglers().and_then(|left| Timespec::try_from(left).ok());
        let mut awaited = vec![PollFd::new(&self.signals, PollFlags::IN)];
        awaited.extend(self.monitor.as_ref().map(|monitor| PollFd::new(monitor, PollFlags::IN)));
        // A pipe whose reader has gone says so unasked, so `| head` need not wait for one more event.
        let output = awaited.len();
        awaited.extend(self.printer.out().map(|out| PollFd::new(out, PollFlags::empty())));
        let _ = poll(&mut awaited, patience.as_ref());
        let has_news = |place: usize| awaited.get(place).is_some_and(|one| !one.revents().is_empty());
        if has_news(0) {
            self.signals.clear_wakes();
        }
        if has_news(output) {
            self.printer.close();
        }
    }

    /// Returns how soon to call it again.
    fn mention_stragglers(&mut self) -> Option<Duration> {
        self.family.as_ref()?.exit_code()?;
        match self.straggling {
            Straggling::No => self.straggling = Straggling::Since(Instant::now()),
            Straggling::Since(end) if end.elapsed() >= STRAGGLING => {
                tell("The command has ended, but not its descendants; press Ctrl-C to stop watching them.");
                self.straggling = Straggling::Told;
            }
            Straggling::Since(_) => {}
            Straggling::Told => return None,
        }
        Some(STRAGGLING)
    }
}

impl From<sealtrace_monitor_client::Error> for Error {
    fn from(error: sealtrace_monitor_client::Error) -> Self {
        Self::new(sentence(error))
    }
}

fn sentence(clause: impl Display) -> String {
    let mut text = clause.to_string();
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    format!("{}.", text.trim_end_matches('.'))
}
