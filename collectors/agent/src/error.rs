//! Errors that an admin can act on: one sentence, with the cause and then what to do.

use std::fmt;
use std::io::{self, ErrorKind};
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    pub fn new(sentence: impl Into<String>) -> Self {
        Self(sentence.into())
    }

    pub fn io(verb: &str, path: &Path, error: &io::Error) -> Self {
        let remedy = match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "free some space and try again",
            ErrorKind::PermissionDenied => "run the agent as a user who may",
            _ => "check the path and the disk",
        };
        Self(format!("Cannot {verb} {} ({}); {remedy}.", path.display(), reason(error)))
    }

    pub fn damaged(path: &Path, fault: impl fmt::Display) -> Self {
        Self(format!(
            "{} is damaged ({fault}); keep this state folder for examination, and enrol with a new one.",
            path.display()
        ))
    }
}

/// File names and servers' answers are quoted in errors, and neither may steer a terminal.
impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&printable(&self.0))
    }
}

impl std::error::Error for Error {}

impl From<sealtrace_probe::Error> for Error {
    fn from(error: sealtrace_probe::Error) -> Self {
        Self(error.to_string())
    }
}

pub trait OnPath<T> {
    /// Words a failure as "Cannot `verb` `path`".
    fn on(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T> OnPath<T> for io::Result<T> {
    fn on(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|error| Error::io(verb, path, &error))
    }
}

/// The thread ends with the process, at the latest.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    let started = std::thread::Builder::new().name(name.into()).spawn(work);
    started
        .map(drop)
        .map_err(|error| Error::new(format!("Cannot start a thread ({error}); raise the task limit.")))
}

/// The system's words, without its error number.
pub fn reason(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).to_owned()
}

pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' | '\'' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}

/// Writes to standard error. A closed terminal or journal must not stop the sealing, as `eprintln!` would.
pub fn tell(sentence: impl fmt::Display) {
    use io::Write;
    let line = format!("sealtrace-agent: {}\n", printable(&sentence.to_string()));
    let _ = io::stderr().write_all(line.as_bytes());
}
