use std::fs::{self, OpenOptions};
use std::io::Write;
use std::ops::Range;

use super::fill::BOOT_PATIENCE;
use super::*;

/// Two records an event. Each boot's times lie after the last one's.
fn events(boot: u32, serials: Range<u32>) -> Vec<String> {
    let records = |serial: u32| {
        let stamp =
            format!("audit({}.{:03}:{serial})", 1_700_000_000 + boot * 1000 + serial / 1000, serial % 1000);
        [format!("type=SYSCALL msg={stamp}: uid=0"), format!("type=CWD msg={stamp}: cwd=\"/\"")]
    };
    serials.flat_map(records).collect()
}

struct Host {
    folder: tempfile::TempDir,
    queue: Arc<Queue>,
    stream: Option<Stream>,
    now: Instant,
    /// Without enrichment and line ends.
    sealed: Vec<String>,
    gaps: Vec<Option<u64>>,
}

impl Host {
    /// An agent that has taken serials 1 to 9 of boot 0 from its stream.
    fn running(has_log: bool) -> Self {
        let (folder, now) = (tempfile::tempdir().unwrap(), Instant::now());
        let mut host =
            Self { folder, queue: Arc::default(), stream: None, now, sealed: vec![], gaps: vec![] };
        host.restart(0);
        if has_log {
            host.log(&events(0, 1..10));
        }
        host.send(&events(0, 1..10));
        host.settle();
        host
    }

    fn path(&self, suffix: &str) -> PathBuf {
        self.folder.path().join(format!("audit.log{suffix}"))
    }

    fn log(&self, records: &[String]) {
        let text: String =
            records.iter().map(|record| format!("node=a {record}\x1dUID=\"root\"\n")).collect();
        let mut file = OpenOptions::new().create(true).append(true).open(self.path("")).unwrap();
        file.write_all(text.as_bytes()).unwrap();
    }

    fn send(&self, records: &[String]) {
        records.iter().for_each(|record| self.queue.push(format!("{record}\n").as_bytes()));
    }

    fn restart(&mut self, boot: u32) {
        let mut positions = Positions::default();
        self.stream.iter().for_each(|stream| stream.note_position(&mut positions));
        let earlier = serde_json::from_slice::<Positions>(&serde_json::to_vec(&positions).unwrap()).unwrap();
        (self.queue, self.now) = (Arc::default(), Instant::now());
        let (queue, log) = (self.queue.clone(), self.path(""));
        self.stream =
            Some(Stream::new(SourceKind::Multicast, queue, &log, boot.to_string(), &[], earlier.stream));
    }

    fn take(&mut self, most: usize) {
        let (now, enough) = (self.now, self.sealed.len().saturating_add(most));
        while self.sealed.len() < enough {
            match self.stream.as_mut().unwrap().next_at(|| now).unwrap() {
                Item::Line(line) => {
                    let line = str::from_utf8(line).unwrap().trim_start_matches("node=a ");
                    self.sealed.push(line.split(['\x1d', '\n']).next().unwrap().into());
                }
                Item::Gap(gap) => self.gaps.push(gap.lost),
                Item::End => break,
                _ => {}
            }
        }
    }

    /// Takes everything, and lets every wait run out.
    fn settle(&mut self) {
        for _ in 0..4 {
            self.take(usize::MAX);
            self.now += BOOT_PATIENCE;
        }
    }

    #[track_caller]
    fn assert_settles_on(&mut self, sealed: &[Vec<String>], gaps: &[Option<u64>]) {
        self.settle();
        assert_eq!(self.sealed, sealed.concat());
        assert_eq!(self.gaps, gaps);
    }
}

#[test]
fn the_log_fills_in_for_a_restart_even_if_it_was_rotated() {
    let mut host = Host::running(true);
    host.log(&events(0, 10..20));
    fs::rename(host.path(""), host.path(".1")).unwrap();
    host.log(&events(0, 20..35));
    host.restart(0);
    host.send(&events(0, 30..40));
    host.assert_settles_on(&[events(0, 1..40)], &[]);
}

#[test]
fn what_the_log_lacks_is_counted() {
    type Change = fn(&Host);
    let changes: [(Change, Range<u32>, u64); 3] = [
        (|host| fs::remove_file(host.path("")).unwrap(), 0..0, 20),
        (|host| drop(fs::File::create(host.path("")).map(|_| host.log(&events(0, 25..31)))), 25..30, 15),
        // Someone has cut events out of its middle.
        (|host| host.log(&events(0, 22..31)), 22..30, 12),
    ];
    for (change, filled, lost) in changes {
        let mut host = Host::running(true);
        change(&host);
        host.restart(0);
        host.send(&events(0, 30..40));
        host.assert_settles_on(&[events(0, 1..10), events(0, filled), events(0, 30..40)], &[Some(lost)]);
    }
}

#[test]
fn a_reboot_is_a_gap_only_without_the_log() {
    for has_log in [true, false] {
        let mut host = Host::running(has_log);
        // The stream outlived auditd, and is back before it.
        host.send(&events(0, 10..12));
        host.settle();
        host.restart(1);
        host.send(&events(1, 5..20));
        host.take(usize::MAX);
        if has_log {
            host.log(&events(1, 1..20));
            host.assert_settles_on(&[events(0, 1..12), events(1, 1..20)], &[]);
        } else {
            host.assert_settles_on(&[events(0, 1..12), events(1, 5..20)], &[Some(4)]);
        }
    }
}

#[test]
fn a_log_that_auditd_no_longer_writes_excuses_no_reboot() {
    let mut host = Host::running(true);
    host.restart(1);
    host.send(&events(1, 5..20));
    host.assert_settles_on(&[events(0, 1..10), events(1, 5..20)], &[Some(4)]);
}

#[test]
fn an_overrun_without_a_log_is_a_gap_even_if_no_serial_is_missing() {
    for (next, gap) in [(10, None), (15, Some(5))] {
        let mut host = Host::running(false);
        host.queue.push(OVERRUN);
        host.send(&events(0, next..20));
        host.assert_settles_on(&[events(0, 1..10), events(0, next..20)], &[gap]);
    }
}

#[test]
fn a_plugin_that_waited_long_repeats_nothing() {
    let mut host = Host::running(true);
    host.log(&events(0, 10..6000));
    host.restart(0);
    host.settle();
    host.send(&events(0, 10..6010));
    host.assert_settles_on(&[events(0, 1..6010)], &[]);
}

#[test]
fn only_a_brief_absence_of_auditd_is_no_gap() {
    let start = vec!["type=DAEMON_START msg=audit(1700000000.010:7777): op=start".to_owned()];
    for (next, gaps) in [(13, &[][..]), (500, &[Some(490)])] {
        let mut host = Host::running(true);
        host.queue.push(HANG_UP);
        let after = [start.clone(), events(0, next..next + 5)].concat();
        host.log(&after);
        host.send(&after);
        host.assert_settles_on(&[events(0, 1..10), after], gaps);
    }
}

#[test]
fn random_interruptions_give_every_record_once_and_no_gap() {
    for seed in 0..100 {
        let (mut random, mut host) = (fastrand::Rng::with_seed(seed), Host::running(true));
        let mut records = events(0, 10..200);
        // As processors do to each other's events.
        records.chunks_mut(5).for_each(|chunk| random.shuffle(chunk));
        let (mut sent, mut logged) = (0, 0);
        while sent < records.len() {
            let next = (sent + random.usize(..12)).min(records.len());
            match random.u8(..10) {
                0 => host.queue.push(OVERRUN),
                1 => host.restart(0),
                _ => host.send(&records[sent..next]),
            }
            sent = next;
            // auditd lags behind the stream.
            let next = random.usize(logged..=sent);
            host.log(&records[logged..next]);
            logged = next;
            host.take(random.usize(..20));
        }
        host.log(&records[logged..]);
        host.settle();
        let mut expected = [events(0, 1..10), records].concat();
        expected.sort();
        host.sealed.sort();
        let twice: Vec<_> = host.sealed.windows(2).filter(|pair| pair[0] == pair[1]).collect();
        let absent: Vec<_> = expected.iter().filter(|record| !host.sealed.contains(record)).collect();
        assert_eq!((twice, absent, &host.gaps), (vec![], vec![], &vec![]), "seed {seed}");
    }
}
