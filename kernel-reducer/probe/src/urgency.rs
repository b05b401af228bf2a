//! The calls that must not wait unsealed: an intruder who gains root could erase them a moment later.

const CALLS: [&str; 12] = [
    "execve",
    "execveat",
    "capset",
    "setuid",
    "setreuid",
    "setresuid",
    "setfsuid",
    "setgid",
    "setregid",
    "setresgid",
    "setfsgid",
    "setgroups",
];

/// Whether it is an exec or a change of credentials.
pub fn is_urgent_call(name: &str) -> bool {
    CALLS.contains(&name.trim_end_matches("32"))
}
