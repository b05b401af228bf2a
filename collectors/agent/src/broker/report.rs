//! What `status` says of the broker.

use std::fmt;
use std::path::Path;

use sealtrace_monitor::BrokerStatus;
use serde::Serialize;

use crate::error::{OnPath, Result, printable};
use crate::run::counted;

#[derive(Serialize)]
pub struct Report {
    socket: String,
    pub running: bool,
    #[serde(flatten)]
    broker: Option<BrokerStatus>,
}

impl Report {
    pub fn read(socket: &Path) -> Result<Self> {
        let broker = BrokerStatus::read(socket).on("read the status of the broker at", socket)?;
        Ok(Self { socket: socket.display().to_string(), running: broker.is_some(), broker })
    }

    pub fn rows(&self) -> Vec<(&'static str, Option<String>)> {
        let Some(broker) = &self.broker else {
            return vec![("Monitors", Some(format!("no broker runs at {}", self.socket)))];
        };
        let mut rows = vec![
            ("Monitors", Some(format!("{} at {}", broker.monitors.len(), self.socket))),
            ("POLICY FAULT", broker.policy_error.clone()),
        ];
        rows.extend(broker.monitors.iter().map(|monitor| {
            let states = [
                (!monitor.enabled).then(|| ", disabled".into()),
                (!monitor.reading).then(|| ", not reading".into()),
                (monitor.held > 0).then(|| format!(", holding {}", counted(monitor.held as u64, "thread"))),
            ];
            let (events, states) =
                (counted(monitor.events, "event"), states.into_iter().flatten().collect::<String>());
            let owner = format!("user {}, pid {}", monitor.uid, monitor.pid);
            (
                "",
                Some(format!(
                    "{} {} ({owner}): {events}, {} dropped{states}",
                    monitor.id, monitor.name, monitor.dropped
                )),
            )
        }));
        rows
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line =
            |(label, value): (&str, Option<String>)| Some(format!("{label:<14}{}", printable(&value?)));
        out.write_str(&self.rows().into_iter().filter_map(line).collect::<Vec<_>>().join("\n"))
    }
}
