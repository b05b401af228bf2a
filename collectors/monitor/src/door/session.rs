//! One connection, on its own thread.

use std::io::{self, ErrorKind, Write};
use std::net::Shutdown;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::net::{SendFlags, send};
use sealtrace_monitor_client::wire::{self, Inbox, MAX_REQUEST, Reply, Request};

use super::{Application, Caller, Hall, Message, Ticket, apart};
use crate::cascade::circle_of;
use crate::process::Status;

const FIRST_REQUEST_PATIENCE: Duration = Duration::from_secs(10);
const SEIZING_PATIENCE: Duration = Duration::from_secs(5);
const FAREWELL_PATIENCE: Duration = Duration::from_secs(5);
/// By then a shell has started the rest of the monitor's pipeline.
const PIPELINE_SETTLES: Duration = Duration::from_secs(1);
/// After each request that frees no credit.
const PAUSE: Duration = Duration::from_micros(200);
const CLOSED: &str = "its owner closed it";

/// The broker's end. It can write without waiting, and is never the last to hold the socket.
pub struct Line {
    // Dropped first: the session closes the socket once `answers` is gone.
    socket: Arc<UnixStream>,
    answers: Sender<Vec<u8>>,
}

impl Line {
    pub fn socket(&self) -> &UnixStream {
        &self.socket
    }

    /// How many bytes went, or `None` if the client is gone.
    pub fn write(&self, bytes: &[u8]) -> Option<usize> {
        match send(&self.socket, bytes, SendFlags::DONTWAIT | SendFlags::NOSIGNAL) {
            Err(Errno::AGAIN | Errno::INTR | Errno::NOBUFS | Errno::NOMEM) => Some(0),
            sent => sent.ok(),
        }
    }

    /// The monitor exists, so its files can be closed.
    pub fn accept(&self) {
        let _ = self.answers.send(Vec::new());
    }

    /// Leaves the last bytes to the session's thread.
    pub fn close(self, last_bytes: Vec<u8>) {
        let _ = self.answers.send(last_bytes);
        let _ = self.socket.shutdown(Shutdown::Read);
    }

    pub fn refuse(self, reason: String) {
        self.close(refusal(reason));
    }
}

pub(super) struct Session<File> {
    pub number: u64,
    pub socket: Arc<UnixStream>,
    pub caller: Arc<Caller>,
    pub hall: Arc<Hall<File>>,
    pub ticket: Ticket,
}

impl<File: Send> Session<File> {
    #[allow(unsafe_code)]
    pub fn attend(self) {
        let kept = [&self.hall.descriptors[..], &[self.socket.as_raw_fd()]].concat();
        // SAFETY: `serve` uses only these, `self` keeps all that it has open, and no message holds a descriptor
        // that was opened there.
        if unsafe { apart::run(&kept, || self.serve()) }.is_err() {
            self.say_last(&refusal("the broker can start no more threads; try again later".into()));
        }
        Arc::into_inner(self.socket).into_iter().for_each(apart::close);
        // A connection counts for as long as closing it takes.
        drop(self.ticket);
    }

    fn serve(&self) {
        let mut inbox = Inbox::new(MAX_REQUEST);
        let mut descriptors = Vec::new();
        let (followed, seizing) = mpsc::channel();
        let application =
            self.next(&mut inbox, Some(Instant::now() + FIRST_REQUEST_PATIENCE)).and_then(|first| {
                let Some(Request::Create(spec)) = first else {
                    return Err("no specification came; send one first, and at once".into());
                };
                descriptors = inbox.descriptors();
                thread::sleep(self.ticket.book_creation());
                Application::prepare(self.caller.clone(), spec, &descriptors, &self.hall.identify, followed)
            });
        let application = match application {
            Ok(application) => application,
            Err(reason) => return self.say_last(&refusal(reason)),
        };
        let circle: Vec<u32> = application.circle.iter().map(|member| member.status.pid).collect();
        let (answers, answered) = mpsc::channel();
        self.post(Message::Create(Box::new(application), Line { socket: self.socket.clone(), answers }));
        let mut last_bytes = answered.recv().unwrap_or_default();
        if last_bytes.is_empty() {
            // The kernel sees no deletion of a file that is still open here.
            drop(descriptors);
            let why = self.relay(&mut inbox, &seizing, &circle);
            self.post(Message::Gone(why));
        }
        last_bytes.extend(answered.into_iter().flatten());
        self.say_last(&last_bytes);
    }

    /// Until the monitor ends, and says why it did.
    fn relay(&self, inbox: &mut Inbox, seizing: &Receiver<()>, circle: &[u32]) -> String {
        let _ = seizing.recv_timeout(SEIZING_PATIENCE);
        self.post(Message::Ready);
        let mut settling = Some(Instant::now() + PIPELINE_SETTLES);
        loop {
            match self.next(inbox, settling) {
                Err(why) => return why,
                Ok(None) => {
                    settling = None;
                    self.find_circle_again(circle);
                }
                Ok(Some(_)) if !inbox.descriptors().is_empty() => {
                    return "descriptors came after the specification".into();
                }
                Ok(Some(request)) => {
                    let is_idle_talk = !matches!(request, Request::Handled(1..));
                    self.post(Message::Request(request));
                    if is_idle_talk {
                        thread::sleep(PAUSE);
                    }
                }
            }
        }
    }

    /// Only the monitor's siblings can join now, or a watched program could hide by opening the pipe.
    fn find_circle_again(&self, earlier: &[u32]) {
        let pid = self.caller.process.pid;
        let Some(monitor) = Status::of(pid) else { return };
        let is_sibling = |status: &Status| status.parent == monitor.parent && status.parent != 1;
        self.post(Message::Circle(circle_of(pid, |status| {
            status.may_be_seen_by(self.caller.uid) && (earlier.contains(&status.pid) || is_sibling(status))
        })));
    }

    /// `None` once the deadline has passed.
    fn next(&self, inbox: &mut Inbox, deadline: Option<Instant>) -> Result<Option<Request>, String> {
        loop {
            if let Some(request) = inbox.take().map_err(|fault| fault.to_string())? {
                return Ok(Some(request));
            }
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if left == Some(Duration::ZERO) {
                return Ok(None);
            }
            match self.socket.set_read_timeout(left).and_then(|()| inbox.fill(&*self.socket)) {
                Ok(0) => return Err(CLOSED.into()),
                Err(error) if error.kind() == ErrorKind::ConnectionReset => return Err(CLOSED.into()),
                Err(error) if !is_passing(&error) => return Err(error.to_string()),
                _ => {}
            }
        }
    }

    fn post(&self, message: Message<File>) {
        let _ = self.hall.messages.send((self.number, message));
        let _ = rustix::io::write(&self.hall.bell, &1u64.to_ne_bytes());
    }

    fn say_last(&self, bytes: &[u8]) {
        let _ = self.socket.set_write_timeout(Some(FAREWELL_PATIENCE));
        let _ = (&*self.socket).write_all(bytes);
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}

fn is_passing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

fn refusal(reason: String) -> Vec<u8> {
    let mut bytes = Vec::new();
    wire::frame(&Reply::Refused(reason), &mut bytes);
    bytes
}
