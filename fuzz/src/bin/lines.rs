//! auditd's own lines, through the assembler, the ECS document and the graph builder.

#![no_main]

use sealtrace_events::Line;
use sealtrace_events::forms::Unwrapped;
use sealtrace_fuzz::{index, lines_of};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let lines = lines_of(text).into_iter().filter_map(|line| Line::parse(line.trim_ascii_end()));
    index(&lines.flat_map(|line| Unwrapped::Line(line).into_lines()).collect::<Vec<_>>());
});
