//! The process that reads the rules. The kernel shows them only to CAP_AUDIT_CONTROL, which can also turn
//! auditing off. So that capability stays here, away from the network and the logs, and no input is parsed.

use std::io::{self, Read, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rustix::io::Errno;
use rustix::thread::CapabilitySet;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::netlink::{Socket, word};
use super::{Settings, rule};
use crate::error::{Error, Result, reason, spawn};
use crate::privileges::{Account, confine};
use crate::service::on_signals;

const ERROR: u16 = 2;
const DONE: u16 = 3;
const GET_STATUS: u16 = 1000;
const LIST_RULES: u16 = 1013;

const INTERVAL: Duration = Duration::from_secs(1);
const ANSWER_PATIENCE: Duration = Duration::from_secs(5);
/// Leaves room in a record for the other settings.
const MOST_RULE_BYTES: usize = 900 << 10;

/// Starts at the first byte of input, and ends with the input. Prints the settings whenever they change.
pub fn report(user: Option<&str>) -> Result<()> {
    let _ = rustix::thread::set_name(c"sealtrace-rules");
    confine(user.map(Account::find).transpose()?, CapabilitySet::AUDIT_CONTROL)?;
    // These reach the whole group, and the parent must not see its reader end first.
    on_signals(&[], &[SIGTERM, SIGINT, SIGHUP])?;
    if io::stdin().read_exact(&mut [0]).is_err() {
        return Ok(());
    }
    let (alive, parent) = mpsc::channel::<()>();
    spawn("parent", move || {
        let _alive = alive;
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
    })?;

    let socket = Socket::open(0, 1 << 20, ANSWER_PATIENCE).map_err(unreadable)?;
    let (mut kernel, mut reported) = (Kernel { socket, sequence: 0 }, None);
    loop {
        match kernel.settings() {
            Ok(settings) if reported.as_ref() != Some(&settings) => {
                let json = serde_json::to_string(&settings).expect("settings are plain data");
                let _ = writeln!(io::stdout(), "{json}");
                reported = Some(settings);
            }
            Ok(_) | Err(Errno::AGAIN | Errno::INTR | Errno::NOBUFS | Errno::NOMEM) => {}
            Err(errno) => return Err(unreadable(errno)),
        }
        if parent.recv_timeout(INTERVAL) != Err(RecvTimeoutError::Timeout) {
            return Ok(());
        }
    }
}

fn unreadable(errno: Errno) -> Error {
    Error::new(format!(
        "The audit rules and the kernel's loss counter cannot be read ({}), and are not sealed; run the agent on the host itself with CAP_AUDIT_CONTROL, or set seal_rules = false.",
        reason(&errno.into())
    ))
}

struct Kernel {
    socket: Socket,
    sequence: u32,
}

impl Kernel {
    fn settings(&mut self) -> Result<Settings, Errno> {
        self.ask(GET_STATUS)?;
        let mut settings = self.answer()?.as_deref().and_then(Settings::from_status).ok_or(Errno::BADMSG)?;
        let mut bytes = 0;
        self.ask(LIST_RULES)?;
        while let Some(rule) = self.answer()? {
            let text = rule::render(&rule).unwrap_or_else(|| format!("# unreadable: {}", hex::encode(&rule)));
            bytes += serde_json::to_string(&text).map_or(0, |json| json.len() + 1);
            if bytes <= MOST_RULE_BYTES {
                settings.rules.push(text);
            } else {
                settings.omitted_rules += 1;
            }
        }
        Ok(settings)
    }

    fn ask(&mut self, kind: u16) -> Result<(), Errno> {
        self.sequence = self.sequence.wrapping_add(1);
        self.socket.ask(kind, self.sequence)
    }

    /// The next payload that answers the last request. `None` ends a list.
    fn answer(&mut self) -> Result<Option<Vec<u8>>, Errno> {
        loop {
            let message = self.socket.receive()?;
            match (message.kind, word(message.payload, 0).map(u32::cast_signed)) {
                _ if message.sequence != self.sequence => {}
                (ERROR, Some(code @ -4095..0)) => return Err(Errno::from_raw_os_error(-code)),
                (ERROR, _) => {}
                (DONE, _) => return Ok(None),
                _ => return Ok(Some(message.payload.to_vec())),
            }
        }
    }
}
