//! What a form does to a run of records, which no single line shows: `ausearch` prints an event backwards,
//! and the journal's text leaves only the order of records to tell events apart.

use std::collections::HashMap;

use crate::assemble::{Joined, Piece};
use crate::line::Record;

/// Stands in a record's additions where its form dropped the serial. Its stamp's serial is 0.
pub(super) const NO_SERIAL: &[u8] = b"SERIAL=none";

#[inline]
pub fn lacks_serial(record: &Record<'_>) -> bool {
    record.enriched == NO_SERIAL
}

/// Opens the additions of a record that was rebuilt from a form that drops or reorders something.
pub(super) const INEXACT: &[u8] = b"EXACT=no";

/// An inexact record may differ from the kernel's and yet be a copy of it.
pub fn is_inexact(record: &Record<'_>) -> bool {
    record.enriched.starts_with(INEXACT)
}

/// Puts one source's copy of an event back into the kernel's order, if `ausearch` printed it.
#[inline]
pub fn restore_order<Origin>(pieces: &mut [Piece<'_, Origin>]) {
    // The kernel logs the call before its details, and ends the event with the title.
    let [first, .., last] = &*pieces else { return };
    let is_late = |piece: &Piece<'_, Origin>| is_detail(&piece.record) || piece.record.is("PROCTITLE");
    let is_call = |piece: &Piece<'_, Origin>| piece.record.is("SYSCALL") || piece.record.is("URINGOP");
    if is_late(first) && !is_late(last) && pieces.iter().any(is_call) {
        pieces.reverse();
    }
}

/// Emits the events of records that have one time and no serial. What an earlier source has too is a copy.
pub fn join_by_order<Origin>(pieces: &[Piece<'_, Origin>], emit: &mut impl FnMut(Joined<'_, Origin>)) {
    let mut kept: Vec<(&[Piece<'_, Origin>], Vec<u64>)> = Vec::new();
    let mut places: HashMap<_, usize> = HashMap::new();
    for source in pieces.chunk_by(|one, other| one.source == other.source) {
        // A loop repeats a call exactly, so the second of a kind is a copy only of another second.
        let mut counts: HashMap<_, usize> = HashMap::new();
        for event in events(source) {
            let records: Vec<_> = event.iter().map(|piece| piece.record).collect();
            let count = *counts.entry(records.clone()).and_modify(|count| *count += 1).or_default();
            match *places.entry((records, count)).or_insert(kept.len()) {
                place if place < kept.len() => kept[place].1.push(event[0].source),
                _ => kept.push((event, Vec::new())),
            }
        }
    }
    kept.iter().for_each(|(pieces, copies)| emit(Joined { pieces, copies }));
}

/// Cuts one source's records into events.
fn events<'p, 'a, Origin>(
    mut rest: &'p [Piece<'a, Origin>],
) -> impl Iterator<Item = &'p [Piece<'a, Origin>]> {
    std::iter::from_fn(move || {
        let mut kinds = rest.iter().map(|piece| &piece.record);
        let first = kinds.next()?;
        // A denial or a change of settings comes right before the call that caused it.
        let lead = usize::from(may_lead_a_call(first) && kinds.next().is_some_and(|next| next.is("SYSCALL")));
        let details = rest[lead + 1..].iter().take_while(|piece| is_detail(&piece.record)).count();
        let title = rest.get(lead + 1 + details).is_some_and(|piece| piece.record.is("PROCTITLE"));
        let is_alone = !rest[lead].record.is("SYSCALL") && !is_detail(first);
        let event;
        (event, rest) = rest.split_at(if is_alone { 1 } else { lead + 1 + details + usize::from(title) });
        Some(event)
    })
}

/// The records that the kernel logs only after a call's own.
fn is_detail(record: &Record<'_>) -> bool {
    #[rustfmt::skip]
    const DETAILS: [&str; 20] = [
        "PATH", "CWD", "EXECVE", "SOCKADDR", "MMAP", "FD_PAIR", "SOCKETCALL", "OPENAT2", "BPRM_FCAPS", "CAPSET",
        "OBJ_PID", "IPC", "IPC_SET_PERM", "MQ_OPEN", "MQ_SENDRECV", "MQ_NOTIFY", "MQ_GETSETATTR", "KERN_MODULE",
        "TIME_ADJNTPVAL", "TIME_INJOFFSET",
    ];
    !record.is("SYSCALL") && DETAILS.iter().any(|kind| record.is(kind))
}

fn may_lead_a_call(record: &Record<'_>) -> bool {
    #[rustfmt::skip]
    const LEADS: [&str; 12] = [
        "AVC", "CONFIG_CHANGE", "LOGIN", "NETFILTER_CFG", "BPF", "ANOM_PROMISCUOUS", "ANOM_LINK", "ANOM_CREAT",
        "MAC_STATUS", "MAC_POLICY_LOAD", "MAC_CONFIG_CHANGE", "FANOTIFY",
    ];
    LEADS.iter().any(|kind| record.is(kind))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(kinds: &str) -> Vec<Piece<'_, ()>> {
        let record = |kind| Record::new(str::as_bytes(kind), b"");
        kinds
            .split(' ')
            .map(|kind| Piece { order: 0, millis: 0, source: 0, origin: (), record: record(kind) })
            .collect()
    }

    fn kinds(pieces: &[Piece<'_, ()>]) -> String {
        pieces.iter().map(|piece| str::from_utf8(piece.record.kind).unwrap()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn only_an_event_that_runs_backwards_is_turned() {
        for (given, restored) in [
            ("PROCTITLE PATH CWD SYSCALL AVC", "AVC SYSCALL CWD PATH PROCTITLE"),
            ("PATH CWD SYSCALL", "SYSCALL CWD PATH"),
            ("AVC SYSCALL CWD PATH PROCTITLE", "AVC SYSCALL CWD PATH PROCTITLE"),
            ("CWD PATH PROCTITLE", "CWD PATH PROCTITLE"),
            ("PROCTITLE SYSCALL CWD PROCTITLE", "PROCTITLE SYSCALL CWD PROCTITLE"),
        ] {
            let mut event = pieces(given);
            restore_order(&mut event);
            assert_eq!(kinds(&event), restored);
        }
    }

    #[test]
    fn a_repeated_call_is_a_copy_only_in_another_source() {
        let mut both = pieces("SYSCALL SYSCALL SYSCALL SYSCALL SYSCALL");
        both[2..].iter_mut().for_each(|piece| piece.source = 1);
        let mut copies = Vec::new();
        join_by_order(&both, &mut |joined| copies.push(joined.copies.len()));
        assert_eq!(copies, [1, 1, 0]);
    }

    #[test]
    fn events_are_told_apart_by_order() {
        let expected = [
            "PATH PROCTITLE",
            "USER_START",
            "AVC",
            "AVC SYSCALL PROCTITLE",
            "SYSCALL",
            "SYSCALL EXECVE CWD PATH PATH PROCTITLE",
            "SERVICE_STOP",
            "PROCTITLE",
            "SYSCALL SOCKADDR",
        ];
        let all = expected.join(" ");
        assert_eq!(events(&pieces(&all)).map(kinds).collect::<Vec<_>>(), expected);
    }
}
