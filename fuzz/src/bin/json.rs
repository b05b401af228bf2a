//! One document of Beats, go-libaudit, Laurel or the journal.

#![no_main]

use sealtrace_fuzz::{index, read};

libfuzzer_sys::fuzz_target!(|document: &[u8]| index(&read(&[document])));
