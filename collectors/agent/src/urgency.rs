//! Which lines must be sealed at once: an intruder who gains root could erase them a moment later.

use sealtrace_events::probe::Entry;
use sealtrace_events::vocabulary::syscall_name;
use sealtrace_events::{Call, Line};
use sealtrace_probe::is_urgent_call;

const RECORD_TYPES: [&str; 8] =
    ["EXECVE", "BPRM_FCAPS", "CAPSET", "LOGIN", "CRED_ACQ", "CRED_REFR", "USER_START", "USER_ROLE_CHANGE"];

/// Whether the line tells of an exec or a change of credentials.
pub fn is_urgent(text: &[u8]) -> bool {
    let Some(Line { record, .. }) = Line::parse(text.trim_ascii_end()) else { return false };
    if record.is("SYSCALL") {
        return Call::parse(&record).name.is_some_and(is_urgent_call);
    }
    RECORD_TYPES.iter().any(|kind| record.is(kind))
}

pub fn is_urgent_entry(entry: &Entry) -> bool {
    let Entry::Call(call) = entry else { return false };
    syscall_name(call.arch, call.number).is_some_and(is_urgent_call)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn execs_and_changes_of_credentials_are_urgent_on_any_architecture() {
        let call = |arch: &str, number: u32| {
            is_urgent(
                format!("type=SYSCALL msg=audit(1.000:1): arch={arch} syscall={number} success=yes\n")
                    .as_bytes(),
            )
        };
        assert!(
            call("c000003e", 59) && call("c000003e", 117) && call("c00000b7", 146) && call("40000003", 213)
        );
        assert!(!call("c000003e", 257) && !call("c00000b7", 59));
        assert!(is_urgent(b"node=a type=CRED_ACQ msg=audit(1.000:1): pid=1\n"));
        assert!(!is_urgent(b"type=PATH msg=audit(1.000:1): name=\"type=EXECVE\"\n"));
    }
}
