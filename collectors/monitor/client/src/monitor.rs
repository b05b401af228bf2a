//! A running monitor: one connection to the broker.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use crate::files::Files;
use crate::wire::{self, Inbox, Reply, Request};
use crate::{DEFAULT_SOCKET, Error, Event, Spec};

/// A slow monitor reports progress this often within a batch, or the broker would take it for stuck.
const PROGRESS: Duration = Duration::from_secs(1);

/// What a monitor receives.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "nearly all are events, which a box would only slow")]
pub enum Report {
    /// A watched process did something.
    Event(Event),
    /// This many more events were lost.
    Dropped(u64),
    /// The rule at this place no longer applies, as its file was deleted.
    RuleRemoved(usize),
    /// A sentence for the owner, such as that a process is left out to avoid a cycle of monitors.
    Notice(String),
}

/// Receives the events of one [`Spec`]. Dropping it ends the watch and frees every held process.
///
/// An event counts as handled only once you ask for a later report, so a process waits at a
/// synchronous event while you work on it. After 30 seconds without that, the broker lets go.
///
/// Keep receiving while a watched process runs. A thread that waits for one, as `Command::status`
/// does, cannot also be the thread that would release it.
#[derive(Debug)]
pub struct Monitor {
    socket: UnixStream,
    inbox: Inbox,
    reports: VecDeque<Report>,
    /// Given to the caller, and not yet said to be handled.
    taken: u32,
    first_taken_at: Instant,
    is_answered: bool,
    refusal: Option<String>,
    end: Option<String>,
    id: u64,
    narrowed: Vec<String>,
}

impl Monitor {
    /// Starts watching. No event after this returns is missed.
    pub fn create(spec: &Spec) -> Result<Self, Error> {
        let named = std::env::var_os("SEALTRACE_MONITOR_SOCKET").filter(|path| !path.is_empty());
        Self::create_at(named.unwrap_or_else(|| DEFAULT_SOCKET.into()), spec)
    }

    /// Starts watching through the broker at this socket.
    pub fn create_at(socket: impl AsRef<Path>, spec: &Spec) -> Result<Self, Error> {
        spec.check()?;
        let Files { descriptors, caveat } = Files::open(spec)?;
        let path = socket.as_ref();
        let mut monitor = Self {
            socket: UnixStream::connect(path).map_err(|cause| Error::NoBroker(path.into(), cause))?,
            inbox: Inbox::new(wire::MAX_REPLY),
            reports: caveat.into_iter().map(Report::Notice).collect(),
            taken: 0,
            first_taken_at: Instant::now(),
            is_answered: false,
            refusal: None,
            end: None,
            id: 0,
            narrowed: Vec::new(),
        };
        let files: Vec<_> = descriptors.iter().map(AsFd::as_fd).collect();
        monitor.ask(&Request::Create(spec.clone()), &files)?;
        Ok(monitor)
    }

    /// The monitor's number in the host's list.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// What the admin's policy took out of the specification, a sentence each.
    pub fn narrowed(&self) -> &[String] {
        &self.narrowed
    }

    /// Waits for the next report. If the monitor has ended, the error follows its last report.
    pub fn receive(&mut self) -> Result<Report, Error> {
        loop {
            if let Some(report) = self.take() {
                return Ok(report);
            }
            self.release();
            self.alive()?;
            self.read();
        }
    }

    /// Waits at most this long for the next report.
    pub fn receive_within(&mut self, patience: Duration) -> Result<Option<Report>, Error> {
        if let Some(report) = self.take() {
            return Ok(Some(report));
        }
        let start = Instant::now();
        while self.reports.is_empty() {
            self.release();
            self.alive()?;
            let left = Timespec::try_from(patience.saturating_sub(start.elapsed())).ok();
            match poll(&mut [PollFd::new(&self.socket, PollFlags::IN)], left.as_ref()) {
                Ok(0) => break,
                Ok(_) => self.read(),
                Err(Errno::INTR) => {}
                Err(cause) => self.end = Some(format!("its socket failed ({cause})")),
            }
        }
        Ok(self.take())
    }

    /// How many reports can be received without waiting.
    pub fn pending(&self) -> usize {
        self.reports.len()
    }

    /// Makes every event so far [`pending`](Self::pending), without waiting for its batch to fill.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.ask(&Request::Flush, &[])
    }

    /// Pauses the watch. Events until [`enable`](Self::enable) are neither kept nor counted.
    pub fn disable(&mut self) -> Result<(), Error> {
        self.ask(&Request::Disable, &[])
    }

    /// Resumes the watch.
    pub fn enable(&mut self) -> Result<(), Error> {
        self.ask(&Request::Enable, &[])
    }

    fn ask(&mut self, request: &Request, files: &[BorrowedFd<'_>]) -> Result<(), Error> {
        self.is_answered = false;
        self.send(request, files);
        while !self.is_answered {
            self.alive()?;
            self.read();
        }
        self.refusal.take().map_or(Ok(()), |reason| Err(Error::Refused(reason)))
    }

    fn alive(&self) -> Result<(), Error> {
        self.end.clone().map_or(Ok(()), |reason| Err(Error::Ended(reason)))
    }

    fn take(&mut self) -> Option<Report> {
        if self.taken > 0 && self.first_taken_at.elapsed() >= PROGRESS {
            self.release();
        }
        if let Report::Event(_) = self.reports.front()? {
            if self.taken == 0 {
                self.first_taken_at = Instant::now();
            }
            self.taken += 1;
        }
        self.reports.pop_front()
    }

    fn release(&mut self) {
        if self.taken > 0 {
            let handled = std::mem::take(&mut self.taken);
            self.send(&Request::Handled(handled), &[]);
        }
    }

    fn send(&mut self, request: &Request, files: &[BorrowedFd<'_>]) {
        // A broker that has hung up may have said why, which the next read finds.
        if let Err(cause) = wire::send(&self.socket, request, files)
            && !matches!(cause.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset)
        {
            self.end.get_or_insert(format!("its socket failed ({cause})"));
        }
    }

    fn read(&mut self) {
        match self.inbox.fill(&self.socket).map_err(|cause| (cause.kind(), cause)) {
            Ok(0) | Err((ErrorKind::ConnectionReset, _)) => {
                self.end = Some("the broker has stopped".into());
            }
            Ok(_) | Err((ErrorKind::Interrupted, _)) => {}
            Err((_, cause)) => self.end = Some(format!("its socket failed ({cause})")),
        }
        while self.end.is_none() {
            match self.inbox.take() {
                Ok(Some(reply)) => self.absorb(reply),
                Ok(None) => break,
                Err(malformed) => self.end = Some(malformed.to_string()),
            }
        }
    }

    fn absorb(&mut self, reply: Reply) {
        match reply {
            Reply::Events(events) => {
                self.reports.extend(events.into_iter().map(Report::Event));
            }
            Reply::Dropped(count) => self.reports.push_back(Report::Dropped(count)),
            Reply::RuleRemoved(rule) => self.reports.push_back(Report::RuleRemoved(rule)),
            Reply::Notice(text) => self.reports.push_back(Report::Notice(text)),
            Reply::Created { id, narrowed } => {
                (self.id, self.narrowed, self.is_answered) = (id, narrowed, true)
            }
            Reply::Refused(reason) => (self.refusal, self.is_answered) = (Some(reason), true),
            Reply::Done => self.is_answered = true,
            Reply::Ended(reason) => self.end = Some(reason),
        }
    }
}

/// For an event loop: call [`receive_within`](Monitor::receive_within) with no patience until it
/// gives `None`, and only then wait for this to be readable.
impl AsFd for Monitor {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
