//! Sealed blocks and their records.

#![no_main]

use sealtrace_evidence::{Chain, Gap, Lifecycle, SealedBlock, sha256};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok((mut sealed, rest)) = SealedBlock::split_first(bytes) else { return };
    assert_eq!(sealed.encode(), bytes[..bytes.len() - rest.len()], "a block has two encodings");
    let _ = Chain::new(sealed.header().log_id).accept(&sealed);

    // Anyone with a key can sign a malformed body, and a fuzzer cannot, so the hash is made to fit.
    sealed.seal.header.body_hash = sha256(&[&sealed.body]);
    let Ok(block) = sealed.open() else { return };
    for (index, kind, record) in block.records() {
        assert_eq!(block.record(index), Some((kind, record)));
        let _ = (Gap::decode(record), Lifecycle::decode(record));
    }
    if let (Ok(checked), Some((index, kind, record))) = (sealed.check_body(), block.records().last()) {
        assert!(checked.prove(index).is_some_and(|proof| proof.proves(sealed.header(), kind, record)));
    }
});
