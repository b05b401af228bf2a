//! `missed-task PROGRAM SECONDS` expects the program or script to run at least that often. It
//! prints a line when a run has `succeeded` or `failed`, and when one was `missed`: that is an event
//! which did not happen, so no log would show it.

use std::collections::HashSet;
use std::env;
use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use sealtrace_monitor_client::{Action, Fields, Monitor, Ops, Processes, Report, Rule, Spec};

fn say(outcome: &str) -> Result<(), Box<dyn Error>> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs();
    Ok(writeln!(io::stdout(), r#"{{"task":"{outcome}","unix_time":{now}}}"#)?)
}

fn watch(program: &Path, period: Duration) -> Result<(), Box<dyn Error>> {
    let spec = Spec::new(Processes::All)
        .name("missed-task")
        .rule(Rule::file(program, Ops::EXECUTE).fields(Fields::PID).droppable())
        .rule(Rule::process(Ops::EXIT).fields(Fields::PID).droppable());
    let mut monitor = Monitor::create(&spec)?;
    monitor.narrowed().iter().for_each(|narrowing| eprintln!("missed-task: {narrowing:?}"));
    eprintln!("Watching {program:?}.");
    let (mut due, mut running) = (Instant::now() + period, HashSet::new());
    loop {
        let was_overdue = Instant::now() >= due;
        if was_overdue {
            // A run just in time may still be in a batch.
            monitor.flush()?;
        }
        let mut next = monitor.receive_within(due.saturating_duration_since(Instant::now()))?;
        while let Some(report) = next {
            match report {
                Report::Event(event) if event.action == Action::Execute => {
                    running.insert(event.pid);
                    due = Instant::now() + period;
                }
                Report::Event(event) if event.action == Action::Exit && running.remove(&event.pid) => {
                    say(if event.exit_code == Some(0) { "succeeded" } else { "failed" })?;
                }
                Report::Event(_) => {}
                // An upgrade or an editor put a new file in its place.
                Report::RuleRemoved(_) => monitor = Monitor::create(&spec)?,
                other => eprintln!("missed-task: {other:?}"),
            }
            next = if monitor.pending() > 0 { Some(monitor.receive()?) } else { None };
        }
        if was_overdue && Instant::now() >= due {
            say("missed")?;
            due = Instant::now() + period;
        }
    }
}

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let seconds = arguments.get(1).and_then(|word| word.to_str()?.parse::<u32>().ok());
    let outcome = match (&arguments[..], seconds) {
        ([program, _], Some(seconds @ 1..)) => watch(program.as_ref(), Duration::from_secs(seconds.into())),
        _ => Err("give a program, and the most seconds between its runs".into()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("missed-task: {error}.");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}
