//! Compression, archives, encodings, and the cutting of text into records.

#![no_main]

use sealtrace_intake::limits::MAX_RECORD;
use sealtrace_intake::{Reading, read_in_memory};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(Reading { manifest, records }) = read_in_memory(file) else { return };
    assert!(records.iter().all(|(_, bytes)| bytes.len() <= MAX_RECORD));
    let sealed = &manifest.files[0].records;
    let sealed = &records[sealed.start as usize..sealed.end as usize];
    assert!(sealed.iter().flat_map(|(_, bytes)| bytes).eq(file), "the file cannot be given back");
});
