//! Prefixes, damage, dates and `ausearch -i`.

#![no_main]

use sealtrace_fuzz::{index, lines_of, read};

libfuzzer_sys::fuzz_target!(|text: &[u8]| index(&read(&lines_of(text))));
