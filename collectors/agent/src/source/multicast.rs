//! The kernel's audit multicast group: a read-only copy of what auditd gets. It changes no setting, so it
//! works beside auditd and under locked rules.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use rustix::io::Errno;
use sealtrace_events::vocabulary::record_type_name;

use super::queue::{OVERRUN, Queue, READ_PATIENCE};
use crate::error::{Error, Result, reason, tell};
use crate::kernel::netlink::{Message, Socket};

const READLOG_GROUP: u32 = 1;
/// The kernel doubles this, and charges about 2 KiB a record, only while records wait.
const RECEIVE_BYTES: usize = 16 << 20;

pub struct Multicast(Socket);

impl Multicast {
    /// Only this step needs capabilities.
    pub fn join() -> Result<Self> {
        let socket = Socket::open(READLOG_GROUP, RECEIVE_BYTES, READ_PATIENCE).map_err(|errno| {
            Error::new(format!(
                "Cannot join the audit multicast group ({}); run the agent on the host itself with CAP_AUDIT_READ, or use --source file.",
                reason(&errno.into())
            ))
        })?;
        Ok(Self(socket))
    }

    pub fn listen(self, log: &Path) -> Result<Arc<Queue>> {
        let log = log.to_owned();
        Queue::filled_by("multicast", move |queue| {
            if let Err(errno) = self.pump(queue, &log) {
                tell(format!("The audit multicast socket failed ({}).", reason(&errno.into())));
            }
        })
    }

    fn pump(mut self, queue: &Queue, log: &Path) -> Result<(), Errno> {
        let mut line = Vec::new();
        let mut forward = |message: Message| queue.push(render(message, &mut line));
        while !queue.is_closing() {
            match self.0.receive() {
                Ok(message) => forward(message),
                Err(Errno::AGAIN | Errno::INTR) => {}
                // The kernel says this first, but the loss lies after all that is still buffered, and lasts
                // until the buffer is empty. The exact place cannot be told, so the log is the better witness.
                Err(Errno::NOBUFS) => {
                    let has_log = log.exists();
                    while let Ok(message) = self.0.receive_buffered() {
                        if !has_log {
                            forward(message);
                        }
                    }
                    queue.push(OVERRUN);
                }
                Err(errno) => return Err(errno),
            }
        }
        while let Ok(message) = self.0.receive_buffered() {
            forward(message);
        }
        Ok(())
    }
}

/// The line that auditd writes in its RAW format. A record cannot start a second line.
fn render<'a>(message: Message, line: &'a mut Vec<u8>) -> &'a [u8] {
    line.clear();
    let written = match record_type_name(message.kind.into()) {
        Some(name) => write!(line, "type={name} msg="),
        None => write!(line, "type=UNKNOWN[{}] msg=", message.kind),
    };
    written.expect("a vector takes any bytes");
    let text = message.payload.split(|&byte| byte == 0).next().unwrap_or_default();
    line.extend(text.iter().map(|&byte| if byte == b'\n' { b' ' } else { byte }));
    line.pop_if(|last| *last == b' ');
    line.push(b'\n');
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rendered(kind: u16, payload: &[u8]) -> Vec<u8> {
        render(Message { kind, sequence: 0, payload }, &mut Vec::new()).to_vec()
    }

    #[test]
    fn records_read_as_auditd_writes_them() {
        assert_eq!(rendered(1307, b"audit(1.000:2): cwd=\"/\""), b"type=CWD msg=audit(1.000:2): cwd=\"/\"\n");
        assert_eq!(rendered(1320, b"audit(1.000:2): \0\0"), b"type=EOE msg=audit(1.000:2):\n");
        assert_eq!(rendered(2999, b"audit(1.000:2): a\nb"), b"type=UNKNOWN[2999] msg=audit(1.000:2): a b\n");
    }

    #[test]
    fn any_record_makes_exactly_one_line() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let payload: Vec<u8> =
                (0..random.usize(..40)).map(|_| b"a \n\r\0\x1d"[random.usize(..6)]).collect();
            let line = rendered(random.u16(1000..1500), &payload);
            assert!(line.starts_with(b"type="));
            assert_eq!(memchr::memchr(b'\n', &line), Some(line.len() - 1));
        }
    }
}
