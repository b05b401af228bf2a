//! QMP: one JSON object a line, with events between the answers.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::line::{ANSWER_PATIENCE, Line, no_answer, nonsense};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Running,
    /// At a breakpoint, where only a debugger leaves it.
    Trapped,
    /// By its admin or by a debugger: QEMU does not say which.
    Paused,
    /// Shut down, suspended, being saved, waiting for a disk and so on.
    Halted,
}

/// What the events since the last look have told.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct News {
    pub was_reset: bool,
    pub was_shut_down: bool,
}

pub struct Monitor {
    line: Line,
    news: News,
    /// It has stopped or resumed since `status` was asked.
    pub has_moved: bool,
}

impl Monitor {
    /// A monitor serves one client, and leaves the next one ungreeted.
    pub fn connect(path: &Path, patience: Duration) -> io::Result<Self> {
        let line = Line::new()?;
        line.connect(path)?;
        Self::greeted(line, patience)
    }

    pub(super) fn greeted(line: Line, patience: Duration) -> io::Result<Self> {
        let mut monitor = Self { line, news: News::default(), has_moved: false };
        let deadline = Instant::now() + patience;
        // What was meant for the last client can come first.
        while monitor.message(deadline)?.ok_or_else(no_answer)?.get("QMP").is_none() {}
        monitor.execute("qmp_capabilities", json!({}))?;
        Ok(monitor)
    }

    pub fn execute(&mut self, command: &str, arguments: Value) -> io::Result<Value> {
        let request = json!({"execute": command, "arguments": arguments, "id": command});
        self.line.send(request.to_string().as_bytes())?;
        let deadline = Instant::now() + ANSWER_PATIENCE;
        loop {
            let mut message = self.message(deadline)?.ok_or_else(no_answer)?;
            if message["id"] != command {
                continue;
            }
            let refusal = io::Error::other(format!("it refused {command}: {}", message["error"]["desc"]));
            return message.get_mut("return").map(Value::take).ok_or(refusal);
        }
    }

    /// Runs a command of the human monitor.
    pub fn human(&mut self, command: &str) -> io::Result<String> {
        let answer = self.execute("human-monitor-command", json!({"command-line": command}))?;
        answer.as_str().map(String::from).ok_or_else(|| nonsense("no text"))
    }

    pub fn status(&mut self) -> io::Result<Status> {
        self.has_moved = false;
        Ok(match self.execute("query-status", json!({}))?["status"].as_str() {
            Some("running") => Status::Running,
            Some("debug") => Status::Trapped,
            Some("paused") => Status::Paused,
            _ => Status::Halted,
        })
    }

    /// Saving a guest to a file is a migration too. QEMU tells of neither unless its admin has asked it to.
    pub fn is_migrating(&mut self) -> io::Result<bool> {
        let answer = self.execute("query-migrate", json!({}))?;
        Ok(!matches!(answer["status"].as_str(), None | Some("none" | "completed" | "failed" | "cancelled")))
    }

    /// Each stop makes two events, which QEMU keeps without limit until they are read.
    pub fn news(&mut self) -> io::Result<News> {
        let now = Instant::now();
        loop {
            match self.message(now) {
                Ok(Some(_)) => {}
                // The end of the connection may follow the news at once, and will show again.
                Err(error) if self.news == News::default() => return Err(error),
                _ => return Ok(std::mem::take(&mut self.news)),
            }
        }
    }

    fn message(&mut self, deadline: Instant) -> io::Result<Option<Value>> {
        let end = loop {
            match memchr::memchr(b'\n', &self.line.unread) {
                Some(end) => break end,
                None if self.line.receive(deadline)? => {}
                None => return Ok(None),
            }
        };
        let message = serde_json::from_slice::<Value>(&self.line.unread[..end]);
        self.line.unread.drain(..=end);
        let message = message.map_err(|_| nonsense("something other than QMP"))?;
        match message["event"].as_str() {
            Some("RESET") => self.news.was_reset = true,
            Some("SHUTDOWN") => self.news.was_shut_down = true,
            Some("STOP" | "RESUME" | "SUSPEND" | "WAKEUP") => self.has_moved = true,
            _ => {}
        }
        Ok(Some(message))
    }
}

impl AsFd for Monitor {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.line.as_fd()
    }
}
