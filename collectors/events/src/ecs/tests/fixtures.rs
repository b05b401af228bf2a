//! Each `fixtures/NAME.log` gives `fixtures/NAME.expected`. `UPDATE_EXPECTED=1` rewrites those.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::{events, leaves};
use crate::Event;
use crate::ecs::{Derived, document};

pub(super) fn logs() -> Vec<(PathBuf, Vec<u8>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/ecs/tests/fixtures");
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "log"));
    paths.sort();
    assert!(!paths.is_empty());
    paths.into_iter().map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

/// An event's summary, then its fields, with neighbours on one line.
fn render(event: &Event<'_>) -> String {
    let mut document = document(event, Derived::default());
    let mut text = format!("{}: {}", event.stamp.serial, document.remove("message").unwrap());
    let mut group = String::new();
    for (field, value) in leaves(&document) {
        let (parent, key) = field.rsplit_once('.').unwrap_or(("", &field));
        if parent != group || parent.is_empty() {
            write!(text, "\n   {}{parent}", if parent.is_empty() { "" } else { " " }).unwrap();
            group = parent.into();
        }
        write!(text, " {key}={value}").unwrap();
    }
    text + "\n"
}

#[test]
fn each_log_gives_what_is_expected() {
    for (path, log) in logs() {
        let events = events(&log);
        let records: usize = events.iter().map(|(_, records)| records.len()).sum();
        assert_eq!(records, log.trim_ascii().split(|&byte| byte == b'\n').count(), "{path:?} has a bad line");
        let rendered: Vec<_> =
            events.iter().map(|(stamp, records)| render(&Event::new(*stamp, records))).collect();
        let (actual, path) = (rendered.join("\n"), path.with_extension("expected"));
        if env::var_os("UPDATE_EXPECTED").is_some() {
            fs::write(&path, &actual).unwrap();
        }
        let expected = fs::read_to_string(&path).unwrap();
        for (actual, expected) in actual.split("\n\n").zip(expected.split("\n\n")) {
            assert!(actual == expected, "{path:?} has\n{expected}\nbut the log gives\n{actual}");
        }
        assert_eq!(actual.len(), expected.len(), "{path:?} has another number of events");
    }
}
