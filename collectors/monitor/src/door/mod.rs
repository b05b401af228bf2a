//! The socket. Whatever a client can make slow happens here, on that client's own thread: reading its frames,
//! and above all closing its descriptors, which waits for their file system or their peer.

mod apart;
mod caller;
mod request;
mod session;
mod tickets;

use std::collections::HashMap;
use std::io;
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, PoisonError, RwLock};
use std::thread;
use std::time::Duration;

use rustix::event::{EventfdFlags, eventfd};
use rustix::net::{SendFlags, send};
use sealtrace_monitor_client::wire::{self, Reply, Request};

use crate::cascade::Member;
use crate::policy::Policy;
use crate::probe::Identify;
pub use caller::Caller;
pub use request::Application;
pub use session::Line;
use session::Session;
use tickets::Ticket;
pub use tickets::Tickets;

/// A client that sends faster than the broker works waits for room here.
const WAITING_MESSAGES: usize = 256;
const CLOSERS: u32 = 64;
const SMALL_STACK: usize = 512 << 10;

/// From a client's thread to the broker's, each with the connection's number, which is also its monitor's.
pub enum Message<File> {
    Create(Box<Application<File>>, Line),
    /// The processes to follow are seized, so the client may be answered.
    Ready,
    /// The monitor's circle, once its pipeline has settled.
    Circle(Vec<Member>),
    Request(Request),
    Gone(String),
}

pub struct Door<File> {
    pub messages: Receiver<(u64, Message<File>)>,
    /// Readable when there are messages.
    pub bell: Arc<OwnedFd>,
    pub tickets: Tickets,
}

struct Hall<File> {
    messages: SyncSender<(u64, Message<File>)>,
    bell: Arc<OwnedFd>,
    identify: Identify<File>,
    /// Those that `bell` and `identify` use.
    descriptors: Vec<RawFd>,
    policy: Arc<RwLock<Policy>>,
    tickets: Tickets,
}

impl<File: Send + 'static> Door<File> {
    pub fn open(
        listener: UnixListener,
        (identify, mut descriptors): (Identify<File>, Vec<RawFd>),
        policy: Arc<RwLock<Policy>>,
    ) -> io::Result<Self> {
        let (sender, messages) = mpsc::sync_channel(WAITING_MESSAGES);
        let bell = Arc::new(eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?);
        let tickets = Tickets::default();
        descriptors.push(bell.as_raw_fd());
        let hall = Hall {
            messages: sender,
            bell: bell.clone(),
            identify,
            descriptors,
            policy,
            tickets: tickets.clone(),
        };
        thread::Builder::new().name("door".into()).spawn(move || admit_all(&listener, &Arc::new(hall)))?;
        Ok(Self { messages, bell, tickets })
    }
}

fn admit_all<File: Send + 'static>(listener: &UnixListener, hall: &Arc<Hall<File>>) {
    let mut closers = Closers::default();
    for number in 1.. {
        let Ok((socket, _)) = listener.accept() else {
            // Out of descriptors or memory, for now.
            thread::sleep(Duration::from_millis(100));
            continue;
        };
        match admit(&socket, hall) {
            Ok((caller, ticket, thread)) => {
                let (socket, caller) = (Arc::new(socket), Arc::new(caller));
                let _ = thread.send(Session { number, socket, caller, hall: hall.clone(), ticket });
            }
            Err(reason) => {
                let mut refusal = Vec::new();
                wire::frame(&Reply::Refused(reason), &mut refusal);
                let _ = send(&socket, &refusal, SendFlags::DONTWAIT | SendFlags::NOSIGNAL);
                closers.close(socket);
            }
        }
    }
}

fn admit<File: Send + 'static>(
    socket: &UnixStream,
    hall: &Hall<File>,
) -> Result<(Caller, Ticket, Sender<Session<File>>), String> {
    let caller = Caller::of(socket)?;
    let rights =
        hall.policy.read().unwrap_or_else(PoisonError::into_inner).rights(caller.uid, &caller.groups);
    let ticket = hall.tickets.take(caller.uid, &rights)?;
    let (hand_over, handed) = mpsc::channel::<Session<File>>();
    thread::Builder::new()
        .name("client".into())
        .stack_size(SMALL_STACK)
        .spawn(move || handed.recv().map(Session::attend))
        .map_err(|_| "the broker can start no more threads; try again later")?;
    Ok((caller, ticket, hand_over))
}

/// Closes refused connections. Descriptors that wait unread in one are closed with it, which can take for ever.
#[derive(Default)]
struct Closers(HashMap<u32, Sender<UnixStream>>);

impl Closers {
    fn close(&mut self, socket: UnixStream) {
        let _ = socket.shutdown(Shutdown::Both);
        if !apart::carries_descriptors(&socket) {
            return;
        }
        let uid = caller::credentials(&socket).map_or(0, |peer| peer.uid);
        let closer = self.0.entry(uid % CLOSERS).or_insert_with(|| {
            let (closer, sockets) = mpsc::channel();
            let work = move || sockets.into_iter().for_each(apart::close);
            let _ = thread::Builder::new().name("closer".into()).stack_size(SMALL_STACK).spawn(work);
            closer
        });
        let _ = closer.send(socket);
    }
}
