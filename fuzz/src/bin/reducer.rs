//! A template file, a NUL, and a log to reduce with it. An empty line closes a block.

#![no_main]

use sealtrace_templates::{Reducer, TemplateSet};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (file, log) = bytes.split_at(bytes.iter().position(|&byte| byte == 0).map_or(0, |at| at + 1));
    let set = TemplateSet::parse(file.strip_suffix(b"\0").unwrap_or(file)).unwrap_or_default();
    let mut reducer = Reducer::new(&set, log.len() % 2 == 0);
    let mut lines = log.split_inclusive(|&byte| byte == b'\n');
    for (number, line) in lines.clone().enumerate() {
        reducer.push(line);
        match line {
            b"\n" if number % 2 == 0 => reducer.cut(),
            b"\n" => reducer.drain(),
            _ => {}
        }
    }
    reducer.finish();
    while let Some(piece) = reducer.pop() {
        assert!(
            piece.original.is_empty() || lines.any(|line| line == piece.original),
            "a line changed or moved"
        );
    }
    let counts = reducer.counts();
    assert!(counts.matches > 0 || counts.bytes_in == counts.bytes_out);
});
