//! auditd's plugin, and the service's end of it.
//!
//! auditd stops, restarts and gives up on its plugins as it pleases, and stalls all of them when one is slow.
//! So the plugin holds no key and no state: it only feeds the service, over a socket in the state folder.

use std::fs;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::net::sockopt::{Timeout, set_socket_timeout};
use sealtrace_evidence::limits::MAX_RECORD_BYTES;

use super::queue::{HANG_UP, Queue, READ_PATIENCE};
use crate::error::{OnPath, Result};

const SOCKET_FILE: &str = "plugin.sock";
/// How long a plugin that is told to stop still tries to hand over what it has.
const FAREWELL: Duration = Duration::from_secs(2);

/// The service's end. The caller holds the state folder's lock, so an existing socket is a dead one.
pub fn listen(state: &Path) -> Result<Arc<Queue>> {
    let path = state.join(SOCKET_FILE);
    let bind = move || {
        let _ = fs::remove_file(&path);
        let listener = UnixListener::bind(&path).on("listen on", &path)?;
        let patience = set_socket_timeout(&listener, Timeout::Recv, Some(READ_PATIENCE));
        patience.map_err(io::Error::from).on("listen on", &path).map(|()| listener)
    };
    let (mut listener, path) = (bind()?, state.join(SOCKET_FILE));
    Queue::filled_by("plugin", move |queue| {
        while !queue.is_closing() {
            match listener.accept() {
                Ok((connection, _)) => serve(&connection, queue),
                Err(_) if !path.exists() => listener = bind().unwrap_or(listener),
                Err(error) if is_timeout(&error) => {}
                Err(_) => sleep(READ_PATIENCE),
            }
        }
        let _ = fs::remove_file(&path);
    })
}

fn serve(connection: &UnixStream, queue: &Queue) {
    let _ = connection.set_read_timeout(Some(READ_PATIENCE));
    // What was sent before the shutdown can still be read, and the plugin keeps the rest for the next run.
    let refuse_more_if_closing = || {
        if queue.is_closing() {
            let _ = connection.shutdown(Shutdown::Read);
        }
    };
    read_lines(connection, |line| queue.push(line), refuse_more_if_closing);
    if !queue.is_closing() {
        queue.push(HANG_UP);
    }
}

/// Until the input ends or fails. A last line without an end is left out, and an oversized one is split.
fn read_lines(input: impl Read, mut take: impl FnMut(&[u8]), between_reads: impl Fn()) {
    let (mut input, mut line) = (BufReader::with_capacity(64 << 10, input), Vec::new());
    loop {
        if input.buffer().len() < 16 << 10 {
            between_reads();
        }
        let room = MAX_RECORD_BYTES - 1 - line.len();
        match input.by_ref().take(room as u64).read_until(b'\n', &mut line) {
            Err(error) if is_timeout(&error) => continue,
            Ok(_) if line.ends_with(b"\n") => {}
            Ok(_) if line.len() == MAX_RECORD_BYTES - 1 => line.push(b'\n'),
            _ => return,
        }
        if line.len() > 1 {
            take(&line);
        }
        line.clear();
    }
}

/// The plugin itself. It never makes auditd wait, and ends with its input or soon after `stop`.
pub fn feed(state: &Path, stop: &AtomicBool) -> Result<()> {
    let queue = Queue::filled_by("input", |queue| {
        read_lines(io::stdin(), |line| queue.push_or_drop(line), || {});
        queue.close();
    })?;
    let (path, mut service) = (state.join(SOCKET_FILE), None);
    let (mut lines, mut sent, mut deadline) = (Vec::new(), 0, None::<Instant>);
    while deadline.is_none_or(|deadline| Instant::now() < deadline) {
        if stop.load(Ordering::Relaxed) || queue.is_closing() {
            deadline.get_or_insert_with(|| Instant::now() + FAREWELL);
        }
        if sent == lines.len() {
            if !queue.take(&mut lines, READ_PATIENCE) {
                break;
            }
            sent = 0;
            continue;
        }
        let Some(connection) = &mut service else {
            service = connect(&path).inspect_err(|_| sleep(READ_PATIENCE)).ok();
            continue;
        };
        match connection.write(&lines[sent..]) {
            Ok(length) => sent += length,
            Err(error) if is_timeout(&error) => {}
            Err(_) => {
                service = None;
                sent = memchr::memrchr(b'\n', &lines[..sent]).map_or(0, |end| end + 1);
            }
        }
    }
    Ok(())
}

fn connect(path: &Path) -> io::Result<UnixStream> {
    let connection = UnixStream::connect(path)?;
    connection.set_write_timeout(Some(READ_PATIENCE))?;
    Ok(connection)
}

fn is_timeout(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}
