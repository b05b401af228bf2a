//! The broker as a process: what it opens while it is privileged, and its main loop. Errors are sentences.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::broker::{Broker, TICK};
use crate::ebpf::Ebpf;
use crate::holding::guardian::{self, Guardian};
use crate::kernel::{self, Kernel};
use crate::policy::Watch;
use crate::sealing::Sealing;
use crate::status::{BrokerStatus, StatusFile};

/// How soon the flag that stops the broker is noticed.
const LONGEST_WAIT: Duration = Duration::from_millis(250);
/// For the monitors to be sent their last events.
const FAREWELL: Duration = Duration::from_secs(1);

pub struct Service {
    socket: PathBuf,
    listener: UnixListener,
    status: StatusFile,
    policy: Watch,
    kernel: Kernel,
    stops: kernel::Stops,
    guardian: Guardian,
    spared: Vec<u32>,
}

impl Service {
    /// Starts no thread. `guardian` must call [`guard`]. The processes in `spared` are never watched or held.
    pub fn open(
        socket: &Path,
        policy: Option<&Path>,
        guardian: Command,
        mut spared: Vec<u32>,
    ) -> Result<Self, String> {
        let cannot_listen = |error: io::Error| {
            format!(
                "Cannot listen at {} ({error}); run the broker as root, or choose another path.",
                socket.display()
            )
        };
        let policy = Watch::open(policy)?;
        make_folder(socket.parent().unwrap_or(Path::new(""))).map_err(cannot_listen)?;
        let status = StatusFile::claim(socket).map_err(cannot_listen)?;
        let status = status
            .ok_or_else(|| format!("Another broker listens at {}; stop it first.", socket.display()))?;
        let most = getrlimit(Resource::Nofile).maximum;
        let _ = setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most });

        let mut kernel = Kernel::load().map_err(sentence)?;
        let stops = kernel.stops().map_err(sentence)?;
        let guardian = stops.as_fd().try_clone_to_owned().and_then(|stops| Guardian::start(guardian, stops));
        let guardian =
            guardian.map_err(|error| format!("Cannot start the guardian ({error}); check the limits."))?;
        spared.push(guardian.pid);
        kernel.spare(&spared).map_err(sentence)?;
        let listener = listen(socket).map_err(cannot_listen)?;
        Ok(Self { socket: socket.to_owned(), listener, status, policy, kernel, stops, guardian, spared })
    }

    /// Until `stop` is set. `tell` gets what the admin should know.
    pub fn run(mut self, sealing: Sealing, stop: &AtomicBool, tell: impl Fn(String)) -> Result<(), String> {
        let (probe, stops) = (Ebpf::new(self.kernel), Arc::new(self.stops));
        let mut broker =
            Broker::new(probe, stops.clone(), self.listener, self.policy.shared(), sealing, self.spared)
                .map_err(|error| format!("Cannot start the broker ({error}); raise its limits."))?;
        let mut next_tick = Instant::now();
        let mut outcome = Ok(());
        while outcome.is_ok() && !stop.load(Ordering::Relaxed) {
            let now = Instant::now();
            if now < next_tick {
                outcome = broker.turn(next_tick.min(now + LONGEST_WAIT));
                continue;
            }
            next_tick = now + TICK;
            self.policy.look().map(&tell);
            outcome = broker.tick(now);
            if !self.guardian.reassure() {
                outcome = Err("the broker's guardian has ended; start the broker again".into());
            }
            self.status.write(BrokerStatus {
                pid: std::process::id(),
                policy: self.policy.path.display().to_string(),
                policy_error: self.policy.fault.clone(),
                connections: broker.connections(),
                monitors: broker.list(),
            });
        }
        let _ = fs::remove_file(&self.socket);
        let ended = broker.end_all("the broker stopped");
        let since = Instant::now();
        while broker.connections() > 0 && since.elapsed() < FAREWELL {
            thread::sleep(FAREWELL / 100);
            let _ = broker.turn(since).and_then(|()| broker.end_all("the broker stopped"));
        }
        drop(broker);
        self.guardian.take_leave(&*stops);
        outcome.and(ended).map_err(sentence)
    }
}

/// The guardian's work. It returns a little after the broker has ended.
pub fn guard() -> Result<(), String> {
    let standard = |stream: &dyn AsFd| -> Result<OwnedFd, String> {
        stream.as_fd().try_clone_to_owned().map_err(sentence)
    };
    let stops = kernel::Stops::from_fd(standard(&io::stdin())?).map_err(sentence)?;
    guardian::guard(&stops, standard(&io::stdout())?.into()).map_err(sentence)
}

/// Whatever the umask, every user must reach the socket.
fn make_folder(folder: &Path) -> io::Result<()> {
    if folder.as_os_str().is_empty() || folder.exists() {
        return Ok(());
    }
    folder.parent().map_or(Ok(()), make_folder)?;
    fs::create_dir(folder)?;
    fs::set_permissions(folder, Permissions::from_mode(0o755))
}

/// The socket appears only once it can be used.
fn listen(socket: &Path) -> io::Result<UnixListener> {
    let unfinished = socket.with_added_extension("new");
    for path in [socket, &unfinished] {
        if fs::symlink_metadata(path).is_ok_and(|found| !found.file_type().is_socket()) {
            return Err(io::Error::new(ErrorKind::AlreadyExists, "a file that is no socket is in the way"));
        }
    }
    let _ = fs::remove_file(&unfinished);
    let listener = UnixListener::bind(&unfinished)?;
    fs::set_permissions(&unfinished, Permissions::from_mode(0o666))?;
    fs::rename(&unfinished, socket)?;
    Ok(listener)
}

fn sentence(clause: impl ToString) -> String {
    let mut text = clause.to_string();
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    format!("{}.", text.trim_end_matches('.'))
}
