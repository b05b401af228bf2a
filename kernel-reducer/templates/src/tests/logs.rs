//! Made-up audit logs, and an independent reading of reduced ones.

use std::collections::{BTreeMap, HashMap};

use sealtrace_events::reduced::{Definition, MATCH, MatchRecord, TEMPLATE};
use sealtrace_events::vocabulary::syscall_number;
use sealtrace_events::{Call, Event, Line, Record, Stamp};

use crate::{Reducer, Template, TemplateSet, expand};

pub fn templates() -> TemplateSet {
    let write = |fd, path| format!("{{ call = 'write', fd = {fd}, path = '{path}', size = 8, result = 8 }},");
    let template =
        |steps| format!("[[template]]\nprogram = '/ctrl'\nsteps = [{steps} {{ call = 'nanosleep' }}]\n");
    let (long, short) = (template(write(3, "/a") + &write(4, "/b")), template(write(3, "/a")));
    TemplateSet::parse(format!("version = 1\n{long}{short}")).unwrap()
}

#[derive(Default)]
pub struct Log {
    pub node: &'static str,
    pub is_enriched: bool,
    pub has_end_records: bool,
    pub serial: u32,
    pub millis: u64,
    /// That of every other process.
    pub parent: Option<u32>,
    /// The lines of each event.
    pub events: Vec<Vec<String>>,
}

impl Log {
    pub fn call(&mut self, pid: u32, name: &str, [a0, a1]: [u64; 2], exit: i64, more: &[(&str, &str)]) {
        (self.serial, self.millis) = (self.serial + 1, self.millis + 1);
        let number = syscall_number(0xc000_003e, name).unwrap();
        let parent = self.parent.filter(|parent| *parent != pid).unwrap_or(1);
        let success = if exit < 0 { "no" } else { "yes" };
        let enriched = if self.is_enriched {
            format!("\x1dARCH=x86_64 SYSCALL={name} UID=\"root\"")
        } else {
            String::new()
        };
        let call = format!(
            "arch=c000003e syscall={number} success={success} exit={exit} a0={a0:x} a1={a1:x} a2=8 a3=0 items=0 \
             ppid={parent} pid={pid} auid=0 uid=0 comm=\"ctrl\" exe=\"/ctrl\" key=\"{name}\"{enriched}"
        );
        let mut records = [&[("SYSCALL", &*call)], more, &[("PROCTITLE", "proctitle=\"ctrl\"")]].concat();
        records.extend(self.has_end_records.then_some(("EOE", "")));
        let stamp = format!("{}.{:03}:{}", 1000 + self.millis / 1000, self.millis % 1000, self.serial);
        let line = |(kind, body)| format!("{}type={kind} msg=audit({stamp}): {body}\n", self.node);
        self.events.push(records.into_iter().map(line).collect());
    }

    pub fn open(&mut self, pid: u32, path: &str, inode: u32, fd: i64) {
        let item = format!("item=0 name=\"{path}\" inode={inode} dev=08:01 mode=0100644 nametype=NORMAL");
        self.call(pid, "open", [0, 1], fd, &[("PATH", &item)]);
    }

    pub fn start(&mut self, pid: u32) {
        self.open(pid, "/a", 1, 3);
        self.open(pid, "/b", 2, 4);
        self.sleep(pid);
    }

    pub fn write(&mut self, pid: u32, fd: u64) {
        self.call(pid, "write", [fd, 0x7000], 8, &[]);
    }

    pub fn sleep(&mut self, pid: u32) {
        self.call(pid, "nanosleep", [0x7000, 0], 0, &[]);
    }

    pub fn repeat(&mut self, pid: u32, instances: usize) {
        for _ in 0..instances {
            self.write(pid, 3);
            self.write(pid, 4);
            self.sleep(pid);
        }
    }

    pub fn text(&self) -> String {
        self.events.concat().concat()
    }
}

pub fn popped(reducer: &mut Reducer) -> String {
    let pieces = std::iter::from_fn(|| reducer.pop());
    String::from_utf8(pieces.flat_map(|piece| [piece.added, piece.original].concat()).collect()).unwrap()
}

/// The reduced text, and how many instances it folds.
pub fn reduce(text: &str, merge: bool) -> (String, u64) {
    let mut reducer = Reducer::new(&templates(), merge);
    text.split_inclusive('\n').for_each(|line| reducer.push(line.as_bytes()));
    reducer.finish();
    (popped(&mut reducer), reducer.counts().instances.iter().sum())
}

/// Each process's calls, with all that a match of [`templates`] must keep of them.
pub fn calls_of(text: &str) -> BTreeMap<String, Vec<String>> {
    let mut events: Vec<(_, Stamp, Vec<Record<'_>>)> = Vec::new();
    for Line { node, stamp, record } in text.lines().filter_map(|line| Line::parse(line.as_bytes())) {
        match events.iter_mut().rfind(|event| (event.0, event.1) == (node, stamp)) {
            Some(event) => event.2.push(record),
            None => events.push((node, stamp, vec![record])),
        }
    }
    events.sort_by_key(|event| event.1.millis);
    let (mut known, mut calls) = (HashMap::new(), BTreeMap::<_, Vec<_>>::new());
    for (node, stamp, records) in &events {
        let event = Event::new(*stamp, records);
        if let Some((id, text)) = event.record(TEMPLATE).and_then(Definition::parse) {
            known.insert((node, id), Template::from_definition(id, text).unwrap());
        }
        let mut note = |call: Call<'_>| {
            let transfer = (call.name == Some("write")).then_some((call.args[0], call.args[2], call.exit));
            let texts = [call.context, call.enriched].map(String::from_utf8_lossy);
            let shown = format!("{:?} {:?} {transfer:?} {texts:?}", call.name, call.success);
            calls.entry(format!("{node:?} {:?}", call.pid)).or_default().push(shown);
        };
        event.call.into_iter().for_each(&mut note);
        if let Some(matched) = event.record(MATCH).and_then(MatchRecord::parse) {
            let steps = expand(&known[&(node, matched.template)], &event).unwrap();
            (0..matched.count).flat_map(|_| &steps).for_each(|step| note(Call::parse(&step[0].as_record())));
        }
    }
    calls
}
