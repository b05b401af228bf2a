//! On random histories, the sealed changes give the same views as all the calls, and as the tracer has.

use fastrand::Rng;
use sealtrace_events::NameType;
use sealtrace_events::probe::{Detail, Object, Socket, SystemCall};

use super::guest::{Guest, named, pipe, socket};
use crate::managed::Logging;

/// The last does not exist at first.
const SECRETS: [&str; 3] = ["/hr/a", "/hr/b", "/hr/c"];
const FILES: [&str; 6] = ["/hr/a", "/hr/b", "/bin/sh", "/d0/x", "/d0/y", "/tmp/z"];

struct History {
    guest: Guest,
    random: Rng,
    /// What is written to the first can be read from the second, if that is in the guest.
    channels: Vec<(Object, Option<Object>)>,
    made: u64,
    folder: u64,
}

fn inet(ip: [u8; 4], port: u64) -> Vec<u8> {
    [&[2, 0][..], &(port as u16).to_be_bytes(), &ip, &[0; 8]].concat()
}

impl History {
    fn pid(&mut self) -> u32 {
        *self.random.choice(self.guest.processes.keys()).unwrap()
    }

    fn path(&mut self) -> String {
        self.random.choice(self.guest.names.keys()).unwrap().clone()
    }

    fn file(&mut self) -> Object {
        let path = self.path();
        self.guest.at(&path)
    }

    fn number(&mut self) -> u64 {
        self.made += 1;
        self.made
    }

    fn new_path(&mut self) -> String {
        let folder = if self.random.bool() { "/tmp".into() } else { format!("/d{}", self.folder) };
        format!("{folder}/f{}", self.number())
    }

    fn step(&mut self) {
        let pid = self.pid();
        match self.random.u32(..100) {
            0..25 => self.live(pid),
            25..55 => self.use_file(pid),
            55..72 => self.change_names(pid),
            72..78 => self.open_channel(pid),
            78..98 => self.use_channel(pid),
            98 => self.pass_a_gap(),
            _ => {
                self.channels.clear();
                self.guest.reboot(true);
            }
        }
    }

    fn live(&mut self, pid: u32) {
        match self.random.u32(..10) {
            0..5 => _ = self.guest.fork(pid),
            5..7 => {
                let (name, program) = (format!("p{}", self.number()), self.file());
                self.guest.exec(pid, &name, &program);
            }
            7 => {
                let (other, name) =
                    (self.pid(), self.random.choice(["process_vm_readv", "process_vm_writev"]));
                self.guest.call(pid, name.unwrap(), [0; 4], 8, &[], vec![Detail::Target { pid: other }]);
            }
            _ if pid != 1 => self.guest.exit(pid),
            _ => {}
        }
    }

    fn use_file(&mut self, pid: u32) {
        let (one, other) = (self.file(), self.file());
        let path = String::from_utf8(one.path.clone()).unwrap();
        let (guest, opened) = (&mut self.guest, vec![named(&one, &path, NameType::Normal)]);
        match self.random.u32(..15) {
            0..4 => guest.transfer(pid, "read", &one),
            4..8 => guest.transfer(pid, "write", &one),
            8 => guest.call(pid, "copy_file_range", [0, 0, 1, 0], 9, &[&one, &other], Vec::new()),
            9 => guest.call(pid, "write", [0; 4], -28, &[&one], Vec::new()),
            10 => {
                // The graph takes a file that is mapped again to have been writable since its first mapping.
                let first = guest.processes[&pid].mappings.iter().find(|(it, _)| it.inode == one.inode);
                let writable = self.random.bool() && first.is_none_or(|&(_, writable)| writable);
                guest.map(pid, &one, writable);
            }
            11 => guest.call(
                pid,
                "mmap",
                [0; 4],
                4096,
                &[&one],
                vec![Detail::Mapping { descriptor: 0, flags: 2 }],
            ),
            12 => guest.call(pid, "ftruncate", [0; 4], 0, &[&one], Vec::new()),
            13 => guest.call(pid, "openat", [0, 0, 0o1001, 0], 0, &[&one], opened),
            _ => {
                // Another's write overlaps the truncation.
                let truncation = guest.make(pid, "ftruncate", [0; 4], 0, &[&one]);
                let writer = self.pid();
                self.guest.transfer(writer, "write", &one);
                self.finish(truncation);
            }
        }
    }

    fn finish(&mut self, call: SystemCall) {
        self.guest.time += 1_000_000;
        self.guest.give(&SystemCall { exited: self.guest.time, ..call }, false);
    }

    fn change_names(&mut self, pid: u32) {
        let (old, new, other) = (self.path(), self.new_path(), self.path());
        let secret = self.random.choice(SECRETS).unwrap();
        let (guest, is_spare) = (&mut self.guest, old != "/bin/sh");
        match self.random.u32(..12) {
            0..4 => _ = guest.create(pid, &new),
            4 if !guest.names.contains_key(secret) => _ = guest.create(pid, secret),
            5 if is_spare => guest.rename(pid, &old, &new),
            // A file is classified from when it gets the path, while the graph counts its earlier readers too.
            6 if is_spare && !SECRETS.contains(&&*other) && guest.names[&old] != guest.names[&other] => {
                guest.rename(pid, &old, &other);
            }
            7 => {
                let draft = guest.create(pid, &new);
                guest.transfer(pid, "write", &draft);
                guest.rename(pid, &new, secret);
            }
            8 | 9 if is_spare => guest.unlink(pid, &old),
            10 => {
                let linked = guest.at(&old);
                guest.names.insert(new.clone(), linked.inode);
                let details =
                    vec![named(&linked, &old, NameType::Normal), named(&linked, &new, NameType::Create)];
                guest.call(pid, "link", [0; 4], 0, &[], details);
            }
            11 => self.move_folder(pid),
            _ => {}
        }
    }

    fn move_folder(&mut self, pid: u32) {
        let [old, new] = [self.folder, self.folder + 1].map(|number| format!("/d{number}"));
        self.folder += 1;
        let moved =
            |(path, inode): (String, u64)| (path.replace(&format!("{old}/"), &format!("{new}/")), inode);
        self.guest.names = std::mem::take(&mut self.guest.names).into_iter().map(moved).collect();
        let folder = Object { mode: 0o040755, ..super::guest::file(9999, "") };
        let details = vec![named(&folder, &old, NameType::Delete), named(&folder, &new, NameType::Create)];
        self.guest.call(pid, "rename", [0; 4], 0, &[], details);
    }

    fn open_channel(&mut self, pid: u32) {
        let (near, far, server) = (self.number(), self.number(), self.pid());
        let end = |inode, family, local: &[u8], remote: &[u8], peer| {
            socket(inode, Socket { family, style: 1, local: local.into(), remote: remote.into(), peer })
        };
        let kind = self.random.u32(..5);
        let [own, home, abroad] =
            [inet([127, 0, 0, 1], near), inet([127, 0, 0, 1], 80), inet([10, 0, 0, 9], far)];
        let path = b"\x01\0/run/s\0";
        let (client, accepted) = match kind {
            0 => return self.channels.push((pipe(near), Some(pipe(near)))),
            1 => (end(near, 1, b"", b"", far), Some(end(far, 1, b"", b"", near))),
            2 => (end(near, 1, b"", path, far), Some(end(far, 1, path, b"", near))),
            3 => (end(near, 2, &own, &home, 0), Some(end(far, 2, &home, &own, 0))),
            _ => (end(near, 2, &inet([10, 0, 0, 2], near), &abroad, 0), None),
        };
        match &accepted {
            Some(other) if kind == 1 => {
                self.guest.call(pid, "socketpair", [0; 4], 0, &[&client, other], Vec::new())
            }
            _ => {
                // A Unix client has no peer until it is accepted.
                let mut waiting = client.clone();
                waiting.socket.as_mut().unwrap().peer = 0;
                self.guest.call(pid, "connect", [0; 4], 0, &[&waiting], Vec::new());
                accepted
                    .iter()
                    .for_each(|made| self.guest.call(server, "accept", [0; 4], 0, &[made], Vec::new()));
            }
        }
        self.channels.extend(accepted.clone().map(|accepted| (accepted, Some(client.clone()))));
        self.channels.push((client, accepted));
    }

    fn use_channel(&mut self, pid: u32) {
        let Some((into, from)) = self.random.choice(&self.channels).cloned() else { return };
        let (file, reader) = (self.file(), self.pid());
        let (name, args, objects) = match (self.random.u32(..5), &from) {
            (0 | 1, Some(from)) => return self.guest.transfer(pid, "read", from),
            (2, _) => ("sendfile", [0, 1, 0, 0], vec![&into, &file]),
            _ => ("write", [0; 4], vec![&into]),
        };
        let write = self.guest.make(pid, name, args, 9, &objects);
        self.guest.give(&write, true);
        // The reader has the data, passes it on and ends, all before the write returns.
        if let Some(from) = from.filter(|_| reader != pid && self.random.bool()) {
            self.guest.transfer(reader, "read", &from);
            let path = self.new_path();
            let copy = self.guest.create(reader, &path);
            self.guest.transfer(reader, "write", &copy);
            if reader != 1 && self.random.bool() {
                self.guest.exit(reader);
            }
        }
        self.finish(write);
    }

    /// Processes come, change and go while no tracer is attached.
    fn pass_a_gap(&mut self) {
        self.guest.is_watched = false;
        for _ in 0..self.random.u32(..5) {
            let (pid, number) = (self.pid(), self.number());
            match self.random.u32(..3) {
                0 => _ = self.guest.fork_as(pid, 1000 + number as u32),
                1 => self.guest.exec(pid, &format!("p{number}"), &super::guest::file(9998, "/bin/other")),
                _ if pid != 1 => self.guest.exit(pid),
                _ => {}
            }
        }
        self.guest.attach(true, true);
    }
}

#[test]
fn the_sealed_changes_give_the_views_of_all_calls_and_of_the_tracer() {
    let (mut sealed, mut calls, mut holders) = (0, 0, 0);
    let seeds = std::env::var("SEALTRACE_SEEDS").unwrap_or("0..150".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    for seed in seeds.clone() {
        let guest = Guest::new(&FILES, &SECRETS, Logging::Changes, seed % 2 == 0);
        let mut history =
            History { guest, random: Rng::with_seed(seed), channels: Vec::new(), made: 0, folder: 0 };
        for steps in [10, 20, 30, 60] {
            (0..steps).for_each(|_| history.step());
            let views = history.guest.agreed_views(&SECRETS, &format!("seed {seed}"));
            holders += views.iter().map(|views| views.ever.len()).sum::<usize>();
        }
        let count = |which: usize| history.guest.tracers[which].log.len();
        (sealed, calls) = (sealed + count(0), calls + count(1));
    }
    assert!(
        holders as u64 > 20 * (seeds.end - seeds.start) && sealed < calls,
        "{holders} holders; {sealed} of {calls} sealed"
    );
}
