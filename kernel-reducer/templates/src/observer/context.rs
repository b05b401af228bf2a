//! What all the calls of a thread share, and a match therefore says only once.

use sealtrace_events::probe::TASK;
use sealtrace_events::{Call, Event, Fields};

/// A context that is longer is not kept, and so its calls are not folded.
const LONGEST: usize = 4096;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Context {
    pub program: Vec<u8>,
    pub comm: Vec<u8>,
    /// The architecture, the personality and the parent.
    numbers: (u32, Option<u64>, Option<u32>),
    /// In the order of [`texts`].
    texts: [Vec<u8>; 5],
}

impl Context {
    pub(super) fn of(event: &Event<'_>, call: &Call<'_>) -> Self {
        let texts = texts(event, call);
        if texts.iter().map(|text| text.len()).sum::<usize>() > LONGEST {
            return Self::default();
        }
        Self { numbers: numbers(call), texts: texts.map(Vec::from), ..Self::named(call.context) }
    }

    /// Only the names, for an event that is no call.
    pub(super) fn named(fields: &[u8]) -> Self {
        let name = |key| {
            let name = Fields::new(fields).value(key).and_then(|value| value.string());
            name.filter(|name| name.len() <= LONGEST).unwrap_or_default().into_owned()
        };
        Self { program: name("exe"), comm: name("comm"), ..Self::default() }
    }

    pub(super) fn is_of(&self, event: &Event<'_>, call: &Call<'_>) -> bool {
        self.numbers == numbers(call) && self.texts == texts(event, call)
    }

    /// A match's `caller`. `None` if the fields were not in the kernel's order.
    pub(crate) fn caller(&self, pid: u32) -> Option<Vec<u8>> {
        let ((arch, personality, parent), credentials) = (self.numbers, &self.texts[0]);
        let personality = personality.map(|flags| format!(" per={flags:x}")).unwrap_or_default();
        let numbers = format!("arch={arch:x}{personality} ppid={} pid={pid}", parent?);
        credentials.starts_with(b" auid=").then(|| [numbers.as_bytes(), credentials].concat())
    }

    /// auditd's additions, without the call's name.
    pub(crate) fn enriched(&self) -> Vec<u8> {
        self.texts[1..3].concat()
    }

    /// The bodies of the TASK and PROCTITLE records; empty where there is none.
    pub(crate) fn task_and_title(&self) -> (&[u8], &[u8]) {
        (&self.texts[3], &self.texts[4])
    }
}

fn numbers(call: &Call<'_>) -> (u32, Option<u64>, Option<u32>) {
    (call.arch, call.personality, call.ppid)
}

fn texts<'a>(event: &Event<'a>, call: &Call<'a>) -> [&'a [u8]; 5] {
    let body = |kind| event.record(kind).map_or(&[][..], |record| record.body);
    let mut words = call.enriched.splitn(3, |&byte| byte == b' ');
    let (before, after) = match (words.next(), words.next()) {
        (Some(arch), Some(name)) if arch.starts_with(b"ARCH=") && name.starts_with(b"SYSCALL=") => {
            (arch, &call.enriched[arch.len() + 1 + name.len()..])
        }
        _ => (call.enriched, &[][..]),
    };
    [split_key(call.context).0, before, after, body(TASK), body("PROCTITLE")]
}

/// Parts a call's context from the value of its last field, the rule's key.
pub(crate) fn split_key(context: &[u8]) -> (&[u8], &[u8]) {
    const KEY: &[u8] = b" key=";
    match context.iter().rposition(|&byte| byte == b' ') {
        Some(at) if context[at..].starts_with(KEY) => (&context[..at], &context[at + KEY.len()..]),
        _ => (context, &[]),
    }
}
