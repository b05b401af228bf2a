use std::collections::{HashMap, HashSet};

use fastrand::Rng;

use super::*;
use crate::{Entry, Name, Outcome, Template, TemplateSet};

const PROGRAM: &[u8] = b"/bin/pilot";

/// A call that is not foldable has no step.
#[derive(Clone, Debug)]
struct Call {
    step: Option<Step>,
    identity: u8,
    entered: i64,
    exited: i64,
}

/// The calls between two waits, and the second wait with its entry.
#[derive(Debug)]
struct Instance {
    calls: Vec<Call>,
    wait: (&'static str, i64),
}

fn pick<T: Clone>(rng: &mut Rng, among: &[T]) -> T {
    among[rng.usize(..among.len())].clone()
}

fn any_wait(rng: &mut Rng) -> &'static str {
    pick(rng, &["nanosleep", "nanosleep", "nanosleep", "poll"])
}

fn any_step(rng: &mut Rng) -> Step {
    let peer = Name::Peer(([10, 0, 0, 1], 80).into());
    Step {
        call: pick(rng, &["read", "write"]),
        descriptor: Some(rng.i32(3..5)),
        object: pick(rng, &[Name::Path(b"/a".into()), Name::Socket, peer]),
        size: pick(rng, &[None, Some(1), Some(2)]),
        outcome: pick(rng, &[Outcome::Positive, Outcome::Exactly(1), Outcome::Exactly(-11)]),
    }
}

fn any_set(rng: &mut Rng) -> TemplateSet {
    let trunk: Vec<_> = (0..4).map(|_| any_step(rng)).collect();
    let template = |_| {
        let mut steps = trunk[..rng.usize(1..=4)].to_vec();
        steps.extend((0..rng.usize(..3)).map(|_| any_step(rng)));
        steps.push(Step::wait(any_wait(rng)));
        let template = Template {
            program: pick(rng, &[PROGRAM, PROGRAM, PROGRAM, b"/bin/other"]).into(),
            thread: pick(rng, &[None, None, Some(b"loop".into()), Some(b"idle".into())]),
            steps,
            duration: pick(rng, &[None, Some(12), Some(40)]),
            interval: pick(rng, &[None, Some(60)]),
        };
        Entry::new(template, None)
    };
    TemplateSet { templates: (0..8).map(template).collect() }
}

fn any_instance(rng: &mut Rng, set: &TemplateSet, now: &mut i64) -> Instance {
    let template = &set.templates[rng.usize(..2) * rng.usize(..set.templates.len())].template;
    let mut tick = |rng: &mut Rng| {
        *now += if rng.u8(..30) == 0 { rng.i64(0..70) } else { rng.i64(0..3) };
        *now
    };
    let length = if rng.u8(..8) == 0 { rng.usize(..4) } else { usize::MAX };
    let call = |step: &Step| {
        let mut step = if rng.u8(..25) == 0 { any_step(rng) } else { step.clone() };
        step.size = step.size.or(Some(rng.u64(1..3)));
        if step.outcome == Outcome::Positive {
            step.outcome = Outcome::Exactly(pick(rng, &[1, 1, 1, 2, 2, 2, 0]));
        }
        let (step, identity) = ((rng.u8(..40) != 0).then_some(step), u8::from(rng.u8(..60) == 0));
        Call { step, identity, entered: tick(rng), exited: tick(rng) }
    };
    let calls = template.calls().iter().take(length).map(call).collect();
    let wait = if rng.u8(..12) == 0 { any_wait(rng) } else { template.steps.last().unwrap().call };
    Instance { calls, wait: (wait, tick(rng)) }
}

/// Judges whole instances by holding each template against them, with no automaton.
#[derive(Default)]
struct Oracle {
    previous: Option<i64>,
    last: Option<usize>,
    is_running: bool,
    bound: HashMap<Option<i32>, u8>,
}

impl Oracle {
    fn judge(&mut self, set: &TemplateSet, Instance { calls, wait }: &Instance) -> Option<Verdict> {
        let began = calls.first()?.entered;
        let gap = began - self.previous.replace(began).unwrap_or(began);
        let template = |index: &usize| &set.templates[*index].template;
        let those = |among: &[usize], passes: &dyn Fn(&Template) -> bool| -> Vec<usize> {
            among.iter().copied().filter(|index| passes(template(index))).collect()
        };
        let all: Vec<_> = (0..set.templates.len()).collect();
        let own = those(&all, &|it| it.program == PROGRAM && it.thread.as_deref() != Some(b"idle"));
        let closing = Call { step: Some(Step::wait(wait.0)), identity: 0, entered: wait.1, exited: wait.1 };
        let events: Vec<_> = calls.iter().chain([&closing]).collect();
        let in_time = |it: &Template, at: usize| events[at].exited - began <= it.duration_limit() as i64;
        let allows = |it: &Template, at: usize| {
            it.steps.get(at).zip(events[at].step.as_ref()).is_some_and(|(step, seen)| step.allows(seen))
        };
        let surviving = |depth| those(&own, &|it| (0..depth).all(|at| allows(it, at) && in_time(it, at)));
        for (at, event) in events.iter().enumerate() {
            let (before, after, is_wait) = (surviving(at), surviving(at + 1), at == calls.len());
            let allowing = those(&before, &|it| allows(it, at));
            let (nearest, reason) = if at > 0 && those(&before, &|it| in_time(it, at)).is_empty() {
                (before, Reason::Slow)
            } else if allowing.is_empty() {
                let is_early = is_wait && those(&before, &|it| it.calls().len() == at).is_empty();
                (before, if is_early { Reason::Unfinished } else { Reason::Call })
            } else if after.is_empty() {
                (allowing, Reason::Slow)
            } else if !is_wait {
                let earlier = self.bound.insert(event.step.as_ref().unwrap().descriptor, event.identity);
                if earlier.is_none_or(|earlier| earlier == event.identity) {
                    continue;
                }
                (after, Reason::Object)
            } else if let [template, ..] =
                those(&after, &|it| it.interval.is_none_or(|most| gap <= most as i64))[..]
            {
                let continues = self.last.replace(template) == Some(template) && self.is_running;
                self.is_running = true;
                return Some(Verdict::Match { template, continues });
            } else {
                (after, Reason::Late)
            };
            self.is_running = false;
            let template = self.last.map(|last| if nearest.contains(&last) { last } else { nearest[0] });
            return Some(Verdict::Flush(template.map(|template| Departure {
                template,
                step: at as u32,
                reason,
            })));
        }
        unreachable!("the wait decides");
    }
}

/// The one verdict that decides the instance. Before it each call is held, and after it each passes.
fn run(matcher: &mut Matcher<u8>, instance: &Instance, sweeps: bool) -> Option<Verdict> {
    let mut verdicts = Vec::new();
    for Call { step, identity, entered, exited } in &instance.calls {
        if sweeps && matcher.is_holding() {
            verdicts.push(matcher.expire(*exited));
        }
        verdicts.push(match step {
            Some(step) => matcher.call(step, *identity, *entered, *exited),
            None => matcher.other(*entered, *exited),
        });
    }
    verdicts.push(matcher.wait(instance.wait.0, instance.wait.1));
    let mut rest = verdicts.into_iter().skip_while(|verdict| *verdict == Verdict::Hold);
    let decision = rest.next().filter(|verdict| *verdict != Verdict::Pass);
    assert!(rest.all(|verdict| verdict == Verdict::Pass));
    decision
}

#[test]
fn it_decides_as_the_oracle_does_whenever_it_is_swept() {
    let (mut reasons, mut merged) = (HashSet::new(), 0);
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let set = any_set(&mut rng);
        let Some(mut matcher) = Automaton::new(&set).matcher(PROGRAM, b"loop") else { continue };
        let (mut oracle, mut now) = (Oracle::default(), 0);
        assert_eq!(matcher.wait("poll", now), Verdict::Pass);
        for _ in 0..60 {
            let instance = any_instance(&mut rng, &set, &mut now);
            let decision = run(&mut matcher, &instance, rng.bool());
            assert_eq!(decision, oracle.judge(&set, &instance), "seed {seed}: {instance:?}");
            match decision {
                Some(Verdict::Flush(Some(departure))) => drop(reasons.insert(departure.reason)),
                Some(Verdict::Match { continues: true, .. }) => merged += 1,
                _ => {}
            }
        }
    }
    assert!(reasons.len() == Reason::ALL.len() && merged > 300, "{reasons:?}, {merged}");
}

/// A matcher for one template of two equal calls, and that call.
fn twice() -> (Matcher<u8>, Step) {
    let step = Step { descriptor: Some(3), object: Name::Pipe, ..Step::wait("read") };
    let steps = vec![step.clone(), step.clone(), Step::wait("poll")];
    let template = Template { program: PROGRAM.into(), thread: None, steps, duration: None, interval: None };
    let automaton = Automaton::new(&TemplateSet { templates: vec![Entry::new(template, None)] });
    assert!(automaton.matcher::<u8>(b"/bin/other", b"loop").is_none());
    (automaton.matcher(PROGRAM, b"loop").unwrap(), step)
}

fn instance(matcher: &mut Matcher<u8>, step: &Step) -> Verdict {
    let _ = (matcher.call(step, 0, 0, 0), matcher.call(step, 0, 0, 0));
    matcher.wait("poll", 0)
}

#[test]
fn a_run_ends_at_a_cut_and_when_it_is_full() {
    let (mut matcher, step) = twice();
    let matched = |continues| Verdict::Match { template: 0, continues };
    assert_eq!(instance(&mut matcher, &step), Verdict::Pass, "it is astray until its first wait");
    assert_eq!([(); 2].map(|()| instance(&mut matcher, &step)), [matched(false), matched(true)]);
    matcher.cut();
    assert_eq!(instance(&mut matcher, &step), matched(false));
    matcher.run = MOST_INSTANCES - 1;
    assert_eq!([(); 2].map(|()| instance(&mut matcher, &step)), [matched(true), matched(false)]);
}

#[test]
fn an_end_is_a_departure_and_an_interruption_is_not() {
    let (mut matcher, step) = twice();
    let _ = (instance(&mut matcher, &step), instance(&mut matcher, &step));
    assert_eq!(matcher.clone().end(0), Verdict::Pass);
    assert_eq!(matcher.call(&step, 0, 0, 0), Verdict::Hold);
    let departure = Departure { template: 0, step: 1, reason: Reason::Unfinished };
    assert_eq!(matcher.clone().end(0), Verdict::Flush(Some(departure)));
    assert_eq!(matcher.interrupt(), Verdict::Flush(None));
    assert_eq!(matcher.call(&step, 0, 0, 0), Verdict::Pass);
}
