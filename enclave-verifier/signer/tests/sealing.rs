use sealtrace_evidence::limits::{BLOCK_CLOSES_AT_RECORDS, MAX_RECORD_BYTES};
use sealtrace_evidence::{Chain, Flags, Kind, RunId, SealedBlock, SignerKind, sha256};
use sealtrace_signer::{BlockBuilder, Error, PreparedBlock, Sealer, Signer, SoftwareSigner};

const SEED: [u8; 32] = [1; 32];

fn signer() -> SoftwareSigner {
    SoftwareSigner::from_seed(SignerKind::Software, &SEED, 1)
}

fn sealer() -> Sealer {
    Sealer::new(signer(), RunId([7; 16]))
}

fn prepared(text: &str) -> PreparedBlock {
    let mut builder = BlockBuilder::new();
    builder.push(Kind::LINE, text.as_bytes()).unwrap();
    builder.finish().unwrap()
}

fn seal(sealer: &mut Sealer, text: &str) -> SealedBlock<'static> {
    sealer.seal(prepared(text), Flags::NONE, 0).unwrap()
}

#[test]
fn fixed_inputs_give_the_pinned_bytes() {
    let vector: serde_json::Value = serde_json::from_str(include_str!("../../vectors/valid.json")).unwrap();
    let mut builder = BlockBuilder::new();
    builder.push(Kind::LINE, b"zero\n").unwrap();
    let prepared = builder.finish_with(&sha256(&[&[0]])).unwrap();
    let block = sealer().seal(prepared, Flags::SETTLED, 1_700_000_000_000_000).unwrap();
    assert_eq!(vector["blocks"][0], hex::encode(block.encode()));
}

#[test]
fn a_restart_before_every_block_keeps_one_chain() {
    let mut state = sealer().save();
    let mut chain = *sealer().chain();
    let mut keys = std::collections::HashSet::new();
    for _ in 0..32 {
        let mut sealer = Sealer::restore(&state).unwrap();
        let block = seal(&mut sealer, "line");
        chain.accept(&block).unwrap();
        assert_eq!(&chain, sealer.chain());
        assert!(keys.insert(block.seal.key.public_key), "a key was used twice");
        state = sealer.save();
    }
}

#[test]
fn a_crash_after_spooling_is_caught_up_without_a_fork() {
    let mut sealer = sealer();
    let mut chain = *sealer.chain();
    for _ in 0..8 {
        let stale = sealer.save();
        let spooled = sealer.sign(prepared("before the crash"), Flags::NONE, 0).unwrap();
        sealer = Sealer::restore(&stale).unwrap();
        sealer.advance(&spooled).unwrap();
        assert!(matches!(sealer.advance(&spooled), Err(Error::NotNext { .. })));
        chain.accept(&spooled).unwrap();
        assert_eq!(&chain, sealer.chain());
    }
}

#[test]
fn a_damaged_or_foreign_spool_does_not_move_the_signer() {
    let mut sealer = sealer();
    let mut damaged = sealer.sign(prepared("line"), Flags::NONE, 0).unwrap();
    damaged.seal.header.record_count += 1;
    let foreign = seal(&mut Sealer::generate(SignerKind::Software).unwrap(), "line");
    assert!(sealer.advance(&damaged).is_err() && sealer.advance(&foreign).is_err());
    assert_eq!(sealer.chain().blocks, 0);
}

#[test]
fn a_used_key_is_gone() {
    let mut sealer = sealer();
    let holds_first_seed = |sealer: &Sealer| sealer.save().windows(32).any(|window| window == SEED);
    assert!(holds_first_seed(&sealer));
    let first = seal(&mut sealer, "line");
    assert!(!holds_first_seed(&sealer));

    let mut signer = signer();
    signer.advance();
    assert!(matches!(signer.sign(first.header()), Err(Error::NoKey { holds: 1, asked: 0 })));
}

#[test]
fn a_damaged_state_is_refused() {
    let state = sealer().save();
    for index in 0..state.len() {
        let mut flipped = state.to_vec();
        flipped[index] ^= 1;
        assert!(matches!(Sealer::restore(&flipped), Err(Error::DamagedState)));
        assert!(matches!(Sealer::restore(&state[..index]), Err(Error::DamagedState)));
    }
}

#[test]
fn equal_records_get_unrelated_roots() {
    let root = || seal(&mut sealer(), "password=hunter2").header().root;
    assert_ne!(root(), root());
}

#[test]
fn the_builder_stops_exactly_at_the_limits_of_the_verifier() {
    let (mut builder, longest) = (BlockBuilder::new(), vec![b'x'; MAX_RECORD_BYTES + 1]);
    assert!(matches!(builder.push(Kind::CHUNK, &longest), Err(Error::RecordTooLong(_))));
    assert!(!builder.is_full());
    for _ in 0..3 {
        builder.push(Kind::CHUNK, &longest[1..]).unwrap();
        assert!(builder.is_full());
    }
    let room = MAX_RECORD_BYTES - 32 - 4 * 6;
    assert!(matches!(builder.push(Kind::CHUNK, &longest[..room + 1]), Err(Error::BlockTooLong)));
    builder.push(Kind::CHUNK, &longest[..room]).unwrap();

    let mut sealer = sealer();
    let mut chain = Chain::new(sealer.log_id());
    chain.accept(&sealer.seal(builder.finish().unwrap(), Flags::NONE, 0).unwrap()).unwrap();

    while !builder.is_full() {
        builder.push(Kind::LINE, b"\n").unwrap();
    }
    let block = chain.accept(&sealer.seal(builder.finish().unwrap(), Flags::NONE, 0).unwrap()).unwrap();
    assert_eq!(block.records().count(), BLOCK_CLOSES_AT_RECORDS);
    assert_eq!(block.record(4), Some((Kind::LINE, &b"\n"[..])));
    assert_eq!(block.record(3), None);
}
