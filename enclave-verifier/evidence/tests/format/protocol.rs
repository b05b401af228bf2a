use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use sealtrace_evidence::{
    BlockId, Challenge, Checkpoint, Hash, LogId, Message, Nonce, Offer, Receipt, Rejection, ServerKey,
    Statement, merkle,
};
use serde_json::{Value, json};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../protocol-vectors");

fn ed25519(key: &ServerKey, message: &[u8], signature: &[u8; 64]) -> bool {
    UnparsedPublicKey::new(&ED25519, key.0).verify(message, signature).is_ok()
}

fn load(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(format!("{FOLDER}/{name}.json")).unwrap()).unwrap()
}

fn hash(text: &Value) -> Hash {
    hex::FromHex::from_hex(text.as_str().unwrap()).unwrap()
}

fn check(case: &Value, outcome: Result<Value, Rejection>) {
    let (class, fields) = outcome.map_or_else(|why| (why.class(), Value::Null), |fields| ("valid", fields));
    assert_eq!((&class.into(), &fields), (&case["expect"], &case["fields"]), "{}", case["name"]);
}

fn fields_of(message: Message) -> Value {
    let asks = |Challenge { nonce, first, last }| json!({"nonce": nonce, "first": first, "last": last});
    let mut fields = match message.statement {
        Statement::Receipt(receipt) => json!({"blocks": receipt.blocks, "last_id": receipt.last_id}),
        Statement::Challenge(challenge) | Statement::Result { challenge, .. } => asks(challenge),
        Statement::Offer(_) => unreachable!("no vector is an offer"),
    };
    if let Statement::Result { passed, .. } = message.statement {
        fields["passed"] = passed.into();
    }
    (fields["epoch"], fields["time"]) = (message.epoch.into(), message.time_micros.into());
    fields
}

#[test]
fn each_message_vector_ends_as_it_says() {
    let vectors = load("messages");
    let (log, key) = (LogId(hash(&vectors["log_id"])), ServerKey(hash(&vectors["server_key"])));
    for case in vectors["cases"].as_array().unwrap() {
        let signed = hex::decode(case["message"].as_str().unwrap()).unwrap();
        check(case, Message::open(&signed, log, &key, ed25519).map(fields_of));
    }
}

#[test]
fn each_checkpoint_vector_ends_as_it_says() {
    let vectors = load("checkpoints");
    let key = ServerKey(hash(&vectors["server_key"]));
    let fields_of =
        |Checkpoint { epoch, size, root }| json!({"epoch": epoch, "size": size, "root": hex::encode(root)});
    for case in vectors["cases"].as_array().unwrap() {
        check(
            case,
            Checkpoint::open(case["note"].as_str().unwrap().as_bytes(), &key, ed25519).map(fields_of),
        );
    }
}

#[test]
fn each_consistency_vector_ends_as_it_says() {
    let tree = |tree: &Value| Checkpoint {
        epoch: 0,
        size: tree["size"].as_u64().unwrap(),
        root: hash(&tree["root"]),
    };
    for case in load("consistency")["cases"].as_array().unwrap() {
        let proof: Vec<Hash> = case["proof"].as_array().unwrap().iter().map(hash).collect();
        let (old, new) = (tree(&case["old"]), tree(&case["new"]));
        assert_eq!(new.extends(&old, &proof), case["expect"] == "valid", "{}", case["name"]);
        assert!(!Checkpoint { epoch: 1, ..new }.extends(&old, &proof));
    }
}

/// Changes, drops or adds one byte.
fn mutated(bytes: &[u8], chance: &mut fastrand::Rng) -> Vec<u8> {
    let (mut bytes, at) = (bytes.to_vec(), chance.usize(..bytes.len()));
    match chance.u8(..3) {
        0 => bytes[at] ^= chance.u8(1..),
        1 => drop(bytes.remove(at)),
        _ => bytes.insert(at, chance.u8(..)),
    }
    bytes
}

#[test]
fn any_message_reads_back_and_no_change_to_it_does() {
    let mut chance = fastrand::Rng::with_seed(1);
    let pair = Ed25519KeyPair::from_seed_unchecked(&[3; 32]).unwrap();
    let key = ServerKey(pair.public_key().as_ref().try_into().unwrap());
    for round in 0..300 {
        let [log, id]: [Hash; 2] = [(); 2].map(|()| std::array::from_fn(|_| chance.u8(..)));
        let challenge = Challenge {
            nonce: Nonce(id),
            first: chance.u64(..),
            last: chance.bool().then(|| chance.u64(..u64::MAX)),
        };
        let statement = match round % 4 {
            0 => Statement::Receipt(Receipt { blocks: chance.u64(..), last_id: BlockId(id) }),
            1 => Statement::Challenge(challenge),
            2 => Statement::Offer(Offer { id: [chance.u8(..); 16], merge: chance.bool(), sha256: id }),
            _ => Statement::Result { challenge, passed: chance.bool() },
        };
        let message =
            Message { log: LogId(log), epoch: chance.u64(..), time_micros: chance.i64(..), statement };
        let signed = [&message.encode(), pair.sign(&message.encode()).as_ref()].concat();
        assert_eq!(Message::open(&signed, message.log, &key, ed25519), Ok(message));
        assert!(Message::open(&mutated(&signed, &mut chance), message.log, &key, ed25519).is_err());
    }
}

#[test]
fn no_change_to_a_checkpoint_is_taken() {
    let (vectors, mut chance) = (load("checkpoints"), fastrand::Rng::with_seed(2));
    let (key, note) =
        (ServerKey(hash(&vectors["server_key"])), vectors["cases"][0]["note"].as_str().unwrap());
    for _ in 0..2000 {
        let changed = mutated(note.as_bytes(), &mut chance);
        assert!(Checkpoint::open(&changed, &key, ed25519).is_err(), "{}", changed.escape_ascii());
    }
}

/// SUBPROOF of RFC 6962, section 2.1.2.
fn subproof(old: usize, leaves: &[Hash], is_whole: bool) -> Vec<Hash> {
    let root = |leaves: &[Hash]| vec![merkle::root(leaves.iter().copied())];
    let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
    match old {
        _ if old == leaves.len() && is_whole => Vec::new(),
        _ if old == leaves.len() => root(leaves),
        _ if old <= left.len() => [subproof(old, left, is_whole), root(right)].concat(),
        _ => [subproof(old - left.len(), right, false), root(left)].concat(),
    }
}

#[test]
fn a_consistency_proof_holds_for_its_own_trees_and_hashes_only() {
    let leaves: Vec<Hash> = (0..33).map(|byte| merkle::leaf(&[byte])).collect();
    let roots: Vec<Hash> = (0..=33).map(|size| merkle::root(leaves[..size].iter().copied())).collect();
    let other = merkle::leaf(b"other");
    for (old, new) in (1..=33).flat_map(|new| (1..=new).map(move |old| (old, new))) {
        let proof = subproof(old, &leaves[..new], true);
        let holds = |old_root, new_root, proof: &[Hash]| {
            merkle::is_consistent((old as u64, old_root), (new as u64, new_root), proof)
        };
        assert!(holds(&roots[old], &roots[new], &proof));
        assert!(!holds(&other, &roots[new], &proof) && !holds(&roots[old], &other, &proof));
        assert!(!holds(&roots[old], &roots[new], &[&proof[..], &[other]].concat()));
        for at in 0..proof.len() {
            let mut changed = proof.clone();
            changed[at] = other;
            assert!(
                !holds(&roots[old], &roots[new], &changed) && !holds(&roots[old], &roots[new], &proof[..at])
            );
        }
    }
    assert!(!merkle::is_consistent((u64::MAX - 1, &other), (u64::MAX, &other), &[other; 64]));
}
