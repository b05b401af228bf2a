use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use sealtrace_evidence::limits::MAX_RECORD_BYTES;

use super::{Follower, Item, Loss};

struct Log {
    folder: tempfile::TempDir,
    /// File times are coarse, so each write is stamped a second after the last.
    clock: SystemTime,
}

impl Log {
    fn new(text: &str) -> Self {
        let mut log = Self { folder: tempfile::tempdir().unwrap(), clock: SystemTime::now() };
        log.append("", text);
        log
    }

    fn path(&self, suffix: &str) -> PathBuf {
        self.folder.path().join(format!("audit.log{suffix}"))
    }

    fn append(&mut self, suffix: &str, text: &str) {
        let mut file = OpenOptions::new().create(true).append(true).open(self.path(suffix)).unwrap();
        file.write_all(text.as_bytes()).unwrap();
        self.clock += Duration::from_secs(1);
        file.set_modified(self.clock).unwrap();
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    fn shift_numbers(&self) {
        let count = (1..).take_while(|number| self.path(&format!(".{number}")).exists()).count();
        (1..=count).rev().for_each(|number| self.rename(&format!(".{number}"), &format!(".{}", number + 1)));
    }

    fn rotate(&mut self, text: &str) {
        self.shift_numbers();
        self.rename("", ".1");
        self.append("", text);
    }

    fn copy_and_truncate(&mut self, text: &str) {
        self.shift_numbers();
        self.append(".1", &fs::read_to_string(self.path("")).unwrap());
        self.truncate(text);
    }

    fn truncate(&mut self, text: &str) {
        File::create(self.path("")).unwrap();
        self.append("", text);
    }

    fn remove(&self, suffix: &str) {
        fs::remove_file(self.path(suffix)).unwrap();
    }

    fn follow(&self) -> Follower {
        Follower::open(&self.path(""), &[]).unwrap()
    }

    fn restart(&self, stopped: Follower) -> Follower {
        let position = stopped.position();
        drop(stopped);
        Follower::open(&self.path(""), &[position]).unwrap()
    }
}

fn take(follower: &mut Follower, most: usize) -> Vec<String> {
    let mut items = Vec::new();
    while items.len() < most {
        items.push(match follower.next().unwrap() {
            Item::Line(line) => String::from_utf8(line.to_vec()).unwrap(),
            Item::LinePart(part) => format!("<part of {}>", part.len()),
            Item::Loss(Loss::Truncated) => "<truncated>".into(),
            Item::Loss(Loss::RotatedAway) => "<rotated away>".into(),
            Item::Stirring => continue,
            Item::End => break,
        });
    }
    items
}

fn drain(follower: &mut Follower) -> Vec<String> {
    take(follower, usize::MAX)
}

/// Reads `one`, then makes the change once under a running follower and once under a stopped one.
fn assert_after(change: impl Fn(&mut Log), expected: &[&str]) {
    for stopped in [false, true] {
        let mut log = Log::new("one\n");
        let mut follower = log.follow();
        assert_eq!(drain(&mut follower), ["one\n"]);
        change(&mut log);
        if stopped {
            follower = log.restart(follower);
        }
        assert_eq!(drain(&mut follower), expected, "stopped: {stopped}");
        assert!(drain(&mut log.restart(follower)).is_empty());
    }
}

#[test]
fn an_unfinished_line_waits_even_across_a_restart() {
    let mut log = Log::new("one\r\ntw");
    let mut follower = log.follow();
    assert_eq!(drain(&mut follower), ["one\r\n"]);
    assert_eq!(follower.unfinished_bytes(), 2);
    log.append("", "o\n");
    assert_eq!(drain(&mut log.restart(follower)), ["two\n"]);
}

#[test]
fn an_oversized_line_comes_in_pieces() {
    let fits = format!("{}\n", "a".repeat(MAX_RECORD_BYTES - 1));
    let log = Log::new(&format!("{fits}{}end\n", "b".repeat(2 * MAX_RECORD_BYTES)));
    let part = format!("<part of {MAX_RECORD_BYTES}>");
    let mut follower = log.follow();
    assert!(take(&mut follower, 2) == [fits, part.clone()]);
    assert_eq!(drain(&mut log.restart(follower)), [part, "end\n".into()]);
}

#[test]
fn an_oversized_line_is_ended_when_its_file_is_lost() {
    let mut log = Log::new(&"a".repeat(MAX_RECORD_BYTES));
    let mut follower = log.follow();
    drain(&mut follower);
    log.truncate("next\n");
    assert_eq!(drain(&mut log.restart(follower)), ["", "<truncated>", "next\n"]);
}

#[test]
fn several_rotations_are_read_in_order() {
    let change = |log: &mut Log| {
        log.append("", "cut sho");
        ["two\n", "", "three\n", "four\n"].iter().for_each(|text| log.rotate(text));
    };
    assert_after(change, &["cut sho", "two\n", "three\n", "four\n"]);
}

#[test]
fn dated_and_freely_named_rotations_are_followed() {
    let dated = |log: &mut Log| {
        log.append("-20251231", "older than the first start\n");
        log.rename("", "-20260101");
        log.append("-20260102", "two\n");
        log.append("", "three\n");
    };
    assert_after(dated, &["two\n", "three\n"]);
    let free = |log: &mut Log| {
        log.append("", "two\n");
        fs::rename(log.path(""), log.folder.path().join("old")).unwrap();
        log.append("", "three\n");
    };
    assert_after(free, &["two\n", "three\n"]);
}

#[test]
fn a_renamed_file_is_read_until_its_writer_moves_on() {
    let mut log = Log::new("one\n");
    let mut follower = log.follow();
    log.rotate("");
    assert_eq!(drain(&mut follower), ["one\n"]);
    log.append(".1", "late\n");
    log.append("", "two\n");
    assert_eq!(drain(&mut follower), ["late\n", "two\n"]);
}

#[test]
fn a_truncation_is_a_loss_unless_a_copy_was_kept() {
    assert_after(|log| log.truncate(""), &["<truncated>"]);
    assert_after(|log| log.truncate("longer than before\n"), &["<truncated>", "longer than before\n"]);
    let copied = |log: &mut Log| {
        log.append("", "two\n");
        log.copy_and_truncate("three\n");
    };
    assert_after(copied, &["two\n", "three\n"]);
}

#[test]
fn a_log_that_was_empty_at_the_stop_is_found_in_its_copy() {
    let mut log = Log::new("");
    let follower = log.follow();
    log.append("", "one\n");
    log.copy_and_truncate("two\n");
    assert_eq!(drain(&mut log.restart(follower)), ["one\n", "two\n"]);
}

#[test]
fn a_missing_or_compressed_file_in_between_is_a_loss() {
    for compress in [false, true] {
        let change = |log: &mut Log| {
            ["two\n", "three\n", "four\n"].iter().for_each(|text| log.rotate(text));
            if compress { log.rename(".2", ".2.gz") } else { log.remove(".2") }
        };
        assert_after(change, &["<rotated away>", "three\n", "four\n"]);
    }
}

#[test]
fn a_deleted_file_is_a_loss_only_if_it_was_not_held_open() {
    let mut log = Log::new("one\n");
    let mut running = log.follow();
    drain(&mut running);
    let stopped_at = running.position();
    log.append("", "two\n");
    log.rotate("three\n");
    log.remove(".1");
    assert_eq!(drain(&mut running), ["two\n", "three\n"]);
    let mut restarted = Follower::open(&log.path(""), &[stopped_at]).unwrap();
    assert_eq!(drain(&mut restarted), ["<rotated away>", "three\n"]);
}

#[test]
fn a_follower_that_fell_behind_reports_the_files_deleted_meanwhile() {
    let mut log = Log::new("one\n");
    let mut follower = log.follow();
    for text in ["two\n", "three\n", "four\n"] {
        follower.watch().unwrap();
        log.rotate(text);
        log.remove(".1");
    }
    assert_eq!(drain(&mut follower), ["one\n", "two\n", "<rotated away>", "four\n"]);
}

#[test]
fn a_copy_of_the_file_is_not_read_twice() {
    let replaced = |log: &mut Log| {
        log.append(".new", "one\ntwo\n");
        log.rename(".new", "");
    };
    assert_after(replaced, &["two\n"]);

    let mut follower = Log::new("one\n").follow();
    take(&mut follower, 1);
    let elsewhere = Log::new("one\ntwo\n");
    assert_eq!(drain(&mut elsewhere.restart(follower)), ["two\n"]);
}

#[test]
fn random_histories_give_every_line_once() {
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut log = Log::new("first\n");
        let mut follower = log.follow();
        let (mut written, mut read) = (vec!["first\n".to_owned()], take(&mut follower, 1));
        for number in 0..60 {
            let line = format!("{number} {}\n", "x".repeat(random.usize(..1500)));
            let (start, rest) = line.split_at(random.usize(..line.len()));
            match random.u8(..8) {
                0 => log.rotate(start),
                1 => log.copy_and_truncate(start),
                _ => log.append("", start),
            }
            read.extend(take(&mut follower, random.usize(..3)));
            if random.u8(..4) == 0 {
                follower = log.restart(follower);
            }
            log.append("", rest);
            written.push(line);
        }
        read.extend(drain(&mut follower));
        assert!(read == written, "seed {seed}");
    }
}
