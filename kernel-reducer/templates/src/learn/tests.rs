use std::cmp::Reverse;
use std::convert::Infallible;
use std::fmt::Write;

use sealtrace_events::{Event, Line};

use super::{Omission, Options, Report, Timing, learn};
use crate::limits::{STEP_BYTES, TEMPLATE_BYTES};
use crate::{Counts, Outcome, Reducer, TemplateSet};

const WRITE: u32 = 1;
const CLOSE: u32 = 3;
const NANOSLEEP: u32 = 35;

/// One thread's calls, as the probe gives them: a microsecond each, and no event for a wait.
#[derive(Default)]
struct Workload {
    text: String,
    serial: u32,
    now: u64,
    has_waited: bool,
}

impl Workload {
    fn call(&mut self, number: u32, descriptor: u64, size: u64) {
        (self.serial, self.now) = (self.serial + 1, self.now + 1000);
        let (serial, now) = (self.serial, 1_700_000_000_000_000_000 + self.now);
        let stamp = format!("msg=audit({}.{:03}:{serial}):", now / 1_000_000_000, now / 1_000_000 % 1000);
        let wait = std::mem::take(&mut self.has_waited)
            .then(|| format!(" wait_entered={now} after_wait={NANOSLEEP}"));
        let wait = wait.unwrap_or_default();
        write!(
            self.text,
            "type=SYSCALL {stamp} arch=c000003e syscall={number} success=yes exit={size} a0={descriptor:x} a1=0 \
             a2={size:x} a3=0 items=0 ppid=1 pid=7 auid=0 comm=\"loop\" exe=\"/bin/loop\"\n\
             type=SEALTRACE_THREAD {stamp} tid=7 entered={now} exited={now}{wait}\n\
             type=SEALTRACE_OBJECT {stamp} fd={descriptor} dev=08:01 inode={descriptor} mode=0100644 rdev=00:00 \
             ouid=0 ogid=0 name=\"/f{descriptor}\"\n\
             type=PROCTITLE {stamp} proctitle=\"loop\"\n"
        )
        .unwrap();
    }

    fn wait(&mut self, nanoseconds: u64) {
        (self.has_waited, self.now) = (true, self.now + nanoseconds);
    }

    fn iterate(&mut self, descriptor: u64, length: u64) {
        self.wait(9000);
        (0..length).for_each(|_| self.call(WRITE, descriptor, 8));
    }

    /// Only a later call shows the last wait.
    fn end(mut self) -> String {
        self.wait(9000);
        self.call(CLOSE, 3, 0);
        self.text
    }
}

fn options() -> Options {
    let timing = Timing::Maximum;
    Options { programs: vec![], memory: 1 << 20, min_instances: 1, timing, deviations: 0.0, headroom: 0 }
}

fn learned(text: &str, options: &Options) -> (TemplateSet, Report) {
    let lines: Vec<_> = text.lines().map(|line| Line::parse(line.as_bytes()).unwrap()).collect();
    let Ok(result) = learn(options, |pass| {
        for event in lines.chunk_by(|one, next| one.stamp == next.stamp) {
            let records: Vec<_> = event.iter().map(|line| line.record).collect();
            pass.event(&Event::new(event[0].stamp, &records));
        }
        Ok::<_, Infallible>(())
    });
    result.0.check().unwrap();
    result
}

fn reduced(text: &str, set: &TemplateSet, merge: bool) -> (String, Counts) {
    let mut reducer = Reducer::new(set, merge);
    text.split_inclusive('\n').for_each(|line| reducer.push(line.as_bytes()));
    reducer.finish();
    let pieces =
        std::iter::from_fn(|| reducer.pop()).flat_map(|piece| [piece.added, piece.original].concat());
    (String::from_utf8(pieces.collect()).unwrap(), reducer.counts())
}

/// The paper's Table 2: each sequence's length and I x p, then f. The call that shows the last wait counts
/// in f, so ap-spi-0 has 1 where the paper has 0; its probabilities are rounded to whole instances.
const TABLE_2: [(&[(u64, u64)], u64); 3] = [
    (&[(14, 95), (15, 2), (17, 1), (17, 1), (18, 1)], 679),
    (&[(16, 182)], 2),
    (&[(1, 1032), (1, 291), (1, 272), (2, 2), (2, 2)], 1),
];

#[test]
fn the_papers_formulas_hold_for_its_table_2() {
    for (sequences, f) in TABLE_2 {
        let mut workload = Workload::default();
        (1..f).for_each(|_| workload.call(CLOSE, 3, 0));
        for (descriptor, &(length, count)) in (3..).zip(sequences) {
            (0..count).for_each(|_| workload.iterate(descriptor, length));
        }
        let text = workload.end();
        let mut ranked = sequences.to_vec();
        ranked.sort_by_key(|(length, count)| Reverse(length * count));
        let events = |some: &[(u64, u64)]| some.iter().map(|(length, count)| length * count).sum::<u64>();
        let instances = |some: &[(u64, u64)]| some.iter().map(|(_, count)| count).sum::<u64>();

        for n in 0..=ranked.len() {
            let (chosen, rest) = ranked.split_at(n);
            let steps: usize = chosen.iter().map(|(length, _)| *length as usize + 1).sum();
            let formula_1 = events(&ranked) + f;
            let formula_2 = instances(chosen) + events(rest) + f;
            let formula_3 = events(chosen) - instances(chosen);
            let formula_5 = TEMPLATE_BYTES * n + STEP_BYTES * steps;
            let formula_6 = n as u64 + events(rest) + f;

            let (set, report) = learned(&text, &Options { memory: formula_5, ..options() });
            let (task, predicted) = (&report.tasks[0], &report.predicted);
            assert_eq!(
                (task.sequences, task.iterations, task.other_events),
                (ranked.len(), instances(&ranked), f)
            );
            assert_eq!((set.templates.len(), set.memory()), (n, formula_5));
            assert_eq!(
                [predicted.events, predicted.records, predicted.events_saved, predicted.records_merged],
                [formula_1, formula_2, formula_3, formula_6]
            );
            let (plain, merged) = (reduced(&text, &set, false).1, reduced(&text, &set, true).1);
            assert_eq!(
                [plain.events, plain.records, plain.events - plain.records, merged.records],
                [formula_1, formula_2, formula_3, formula_6],
                "{n} of {sequences:?}"
            );
        }
    }
}

#[test]
fn only_arguments_that_never_vary_are_kept() {
    let mut workload = Workload::default();
    for size in 1..20 {
        workload.iterate(3, 1);
        workload.call(WRITE, 4, size);
    }
    let (set, _) = learned(&workload.end(), &options());
    let kept: Vec<_> =
        set.templates[0].template.calls().iter().map(|step| (step.size, step.outcome)).collect();
    assert_eq!(kept, [(Some(8), Outcome::Exactly(8)), (None, Outcome::Positive)]);
}

#[test]
fn what_is_left_out_has_its_reason() {
    let mut workload = Workload::default();
    for _ in 0..2 {
        workload.iterate(3, 512);
        workload.iterate(3, 511);
        workload.iterate(4, 4);
        workload.call(CLOSE, 4, 0);
        workload.iterate(5, 2);
        workload.now += 2_000_000_000;
        workload.call(WRITE, 5, 8);
        workload.iterate(6, 2);
    }
    workload.iterate(7, 1);
    let memory = TEMPLATE_BYTES + 512 * STEP_BYTES;
    let (set, report) = learned(&workload.end(), &Options { min_instances: 2, memory, ..options() });
    assert_eq!(set.templates[0].template.steps.len(), 512);
    let left: Vec<_> = report.tasks[0].left_out.iter().map(|it| (it.reason, it.detail.as_deref())).collect();
    let expected = [
        (Omission::TooLong, None),
        (Omission::UnsafeCall, Some("close")),
        (Omission::TooSlow, None),
        (Omission::OverBudget, None),
        (Omission::TooRare, None),
    ];
    assert_eq!(left, expected);
}

#[test]
fn time_limits_follow_the_chosen_policy() {
    let mut workload = Workload::default();
    for pause in [0, 0, 0, 4000].repeat(5) {
        workload.iterate(3, 1);
        workload.now += pause;
    }
    let text = workload.end();
    let duration = |timing, deviations, headroom| {
        learned(&text, &Options { timing, deviations, headroom, ..options() }).0.templates[0]
            .template
            .duration
    };
    assert_eq!(duration(Timing::Maximum, 0.0, 0), Some(14_000));
    assert_eq!(duration(Timing::Maximum, 0.0, 50), Some(21_000));
    // The mean is 11,000 and the deviation 1,732.
    assert_eq!(duration(Timing::Deviations, 1.0, 0), Some(12_800));
    assert_eq!(duration(Timing::None, 0.0, 0), None);
}

#[test]
fn matches_count_as_their_instances() {
    let mut workload = Workload::default();
    (0..50).for_each(|round| workload.iterate(3 + u64::from(round % 10 == 5), 4));
    let text = workload.end();
    let (set, report) = learned(&text, &options());
    let first = TemplateSet { templates: set.templates[..1].to_vec() };
    for merge in [false, true] {
        let (smaller, counts) = reduced(&text, &first, merge);
        assert_eq!(counts.instances, [45]);
        let (again, second) = learned(&smaller, &options());
        assert_eq!(second.predicted.events, report.predicted.events);
        assert_eq!((second.tasks[0].sequences, second.tasks[0].iterations), (2, 50));
        assert_eq!(again.templates[0].id, set.templates[0].id);
    }
}

#[test]
fn endless_variety_is_forgotten_and_the_loop_is_not() {
    let (mut census, mut random) = (super::Census::default(), fastrand::Rng::with_seed(1));
    let name = super::TaskName { program: b"/bin/loop".into(), thread: b"loop".into() };
    for round in 0..2000 {
        let descriptor = Some(if round % 10 == 0 { 3 } else { random.i32(4..) });
        let steps = vec![crate::Step { descriptor, ..crate::Step::wait("write") }; 100];
        let amount = super::instances::Amount { instances: 1, events: 100, bytes: 0 };
        let times = super::instances::Times::Within { duration: None, interval: None };
        let instance = super::Instance { steps: &steps, amount, times, fingerprint: round, fault: None };
        census.count(&name, super::Finding::Instance(instance));
    }
    let sequences = &census.tasks[&name].sequences;
    assert!(census.overflowed && sequences.len() < 1400);
    assert_eq!(sequences.values().map(|sequence| sequence.amount.instances).max(), Some(200));
}
