//! Whether what was tried happened.

use super::entries::Entries;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Success,
    Failure,
    Unknown,
}

impl Outcome {
    /// A call that only carried a request succeeds even if the request is refused, so either may say "failed".
    pub fn of(call_succeeded: Option<bool>, primary: Option<&Entries<'_>>) -> Self {
        let stated = primary.and_then(stated).map(|(_, succeeded)| succeeded);
        let succeeded = match (call_succeeded, stated) {
            (Some(call), Some(record)) => Some(call && record),
            (call, record) => call.or(record).or_else(|| decided(primary?)),
        };
        match succeeded {
            Some(true) => Self::Success,
            Some(false) => Self::Failure,
            None => Self::Unknown,
        }
    }

    /// The values of `event.outcome` and `auditd.result`.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Success => ("success", "success"),
            Self::Failure => ("failure", "fail"),
            Self::Unknown => ("unknown", "unknown"),
        }
    }
}

/// The key by which a record states its result, and whether that is a success.
pub(super) fn stated(entries: &Entries<'_>) -> Option<(&'static str, bool)> {
    let key = ["res", "success", "result"].into_iter().find(|key| entries.get(key).is_some())?;
    match entries.get(key)?.to_ascii_lowercase().as_str() {
        "1" | "yes" | "success" => Some((key, true)),
        "0" | "no" | "fail" | "failed" | "failure" => Some((key, false)),
        // The oldest PAM messages give the error's text: `result=Authentication failure`.
        _ if key == "result" && entries.get("op").is_some_and(|op| op.starts_with("PAM:")) => {
            Some((key, false))
        }
        _ => None,
    }
}

/// What a security module's decision meant for the access.
fn decided(entries: &Entries<'_>) -> Option<bool> {
    if entries.kind == "SECCOMP" {
        return seccomp_action(entries.get("code")?).map(|(_, allowed)| allowed)?;
    }
    match (entries.get("seresult"), entries.get("apparmor")) {
        (Some("granted"), _) | (_, Some("ALLOWED" | "AUDIT")) => Some(true),
        // Kernels before 3.16 do not say whether the denial was enforced.
        (Some("denied"), _) => entries.get("permissive").map(|permissive| permissive == "1"),
        (_, Some("STATUS")) => Some(entries.get("error").is_none()),
        (_, Some("DENIED" | "KILLED" | "ERROR")) => Some(false),
        _ => (entries.kind == "LANDLOCK_ACCESS").then_some(false),
    }
}

/// What a seccomp filter's return `code` does, in words, and whether the call then runs.
pub(super) fn seccomp_action(code: &str) -> Option<(&'static str, Option<bool>)> {
    Some(match u32::from_str_radix(code.trim_start_matches("0x"), 16).ok()? >> 16 {
        0x0000 | 0x8000 => ("killed", Some(false)),
        0x0003 => ("trapped", Some(false)),
        0x0005 => ("refused", Some(false)),
        0x7fc0 | 0x7ff0 => ("held", None),
        0x7ffc | 0x7fff => ("logged", Some(true)),
        _ => return None,
    })
}
