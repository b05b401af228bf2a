//! Judges the challenges, results and checkpoints that polls bring. There is no I/O here.

use sealtrace_evidence::{
    Checkpoint, Hash, Lifecycle, LogId, Message, Nonce, Rejection, ServerKey, Statement,
};

use super::inbox::Notice;
use super::server::ed25519;
use crate::state::{Audit, LastChallenge};

pub struct Auditee {
    log: LogId,
    key: ServerKey,
    pub audit: Audit,
    /// A challenge that is not sealed yet. Until it is, a restart must be able to take it again.
    unsealed: Option<Message>,
}

/// Something to seal, nothing new, or why it was ignored.
pub type Judgement = Result<Option<Notice>, String>;

impl Auditee {
    pub fn new(log: LogId, key: ServerKey, audit: Audit) -> Self {
        Self { log, key, audit, unsealed: None }
    }

    pub fn answered(&self) -> Option<Nonce> {
        self.audit.challenge.as_ref().map(|last| last.nonce)
    }

    pub fn is_responding(&self) -> bool {
        self.unsealed.is_some()
    }

    pub fn take_challenge(&mut self, hex: &str) -> Judgement {
        let ignored = |why: &dyn std::fmt::Display| format!("A challenge was ignored, as {why}");
        let (message, signed) = self.open(hex).map_err(|why| ignored(&why))?;
        let Statement::Challenge(challenge) = message.statement else {
            return Err(ignored(&Rejection::Malformed));
        };
        if self.is_responding() || self.answered() == Some(challenge.nonce) {
            return Ok(None);
        }
        // A server's clock can be set back, and so can its count of blocks, but a replay advances neither.
        if message.time_micros <= self.audit.latest_time
            && (message.epoch, challenge.first) <= self.audit.furthest
        {
            return Err(ignored(&"it is older than one already answered"));
        }
        self.unsealed = Some(message);
        Ok(Some(Notice { event: Lifecycle::CHALLENGE, detail: signed, urgent: true }))
    }

    /// The challenge that was taken last is now in a durable block.
    pub fn responded(&mut self, now_micros: i64) {
        if let Some(Message { epoch, time_micros, statement: Statement::Challenge(challenge), .. }) =
            self.unsealed.take()
        {
            let audit = &mut self.audit;
            audit.latest_time = audit.latest_time.max(time_micros);
            audit.furthest = audit.furthest.max((epoch, challenge.first));
            audit.challenge =
                Some(LastChallenge { nonce: challenge.nonce, answered_at: now_micros, passed: None });
        }
    }

    pub fn take_result(&mut self, hex: &str) -> Judgement {
        let ignored = |why| format!("A challenge's result was ignored, as {why}");
        let Statement::Result { challenge, passed } = self.open(hex).map_err(ignored)?.0.statement else {
            return Err(ignored(Rejection::Malformed));
        };
        if let Some(last) = self.audit.challenge.as_mut().filter(|last| last.nonce == challenge.nonce) {
            last.passed = Some(passed);
        }
        Ok(None)
    }

    /// One that does not extend the checkpoint held is sealed as proof, and the one held is shown on.
    pub fn take_checkpoint(&mut self, note: &str, proof: &[String]) -> Judgement {
        let open = |note: &str| Checkpoint::open(note.as_bytes(), &self.key, ed25519);
        let offered = open(note).map_err(|why| format!("A checkpoint was ignored, as {why}"))?;
        let held = self.audit.checkpoint.as_deref().and_then(|held| open(held).ok());
        if held == Some(offered) {
            return Ok(None);
        }
        let proof: Option<Vec<Hash>> = proof.iter().map(|hash| hex::FromHex::from_hex(hash).ok()).collect();
        let extends = |held| proof.is_some_and(|proof| offered.extends(&held, &proof));
        if held.is_none_or(|held| offered.epoch > held.epoch || extends(held)) {
            (self.audit.checkpoint, self.audit.inconsistent_checkpoint) = (Some(note.into()), None);
        } else if self.audit.inconsistent_checkpoint.replace(note.into()).as_deref() == Some(note) {
            return Ok(None);
        }
        Ok(Some(Notice { event: Lifecycle::CHECKPOINT, detail: note.into(), urgent: false }))
    }

    fn open(&self, hex: &str) -> Result<(Message, Vec<u8>), Rejection> {
        let signed = hex::decode(hex).map_err(|_| Rejection::Malformed)?;
        Ok((Message::open(&signed, self.log, &self.key, ed25519)?, signed))
    }
}

#[cfg(test)]
mod tests {
    use ring::signature::{Ed25519KeyPair, KeyPair};
    use sealtrace_evidence::Challenge;

    use super::*;

    fn key_pair() -> Ed25519KeyPair {
        Ed25519KeyPair::from_seed_unchecked(&[7; 32]).unwrap()
    }

    fn auditee(audit: Audit) -> Auditee {
        Auditee::new(LogId::default(), ServerKey(key_pair().public_key().as_ref().try_into().unwrap()), audit)
    }

    fn challenge(nonce: u8, epoch: u64, time_micros: i64, first: u64) -> String {
        let statement = Statement::Challenge(Challenge { nonce: Nonce([nonce; 32]), first, last: None });
        let bytes = Message { log: LogId::default(), epoch, time_micros, statement }.encode();
        hex::encode([&bytes, key_pair().sign(&bytes).as_ref()].concat())
    }

    #[test]
    fn a_challenge_is_taken_once_whatever_the_servers_clock_and_restores_do() {
        let [first, clock_set_back, restored, rolled_back] = [
            challenge(1, 0, 100, 5),
            challenge(2, 0, 50, 9),
            challenge(3, 60, 70, 2),
            challenge(4, 0, 101, 1),
        ];
        let (mut audit, mut seen) = (Audit::default(), Vec::new());
        for fresh in [first, clock_set_back, restored, rolled_back] {
            let mut auditee = auditee(audit);
            assert!(auditee.take_challenge(&fresh).unwrap().unwrap().urgent);
            auditee.responded(0);
            seen.push(fresh);
            assert!(seen.iter().all(|replayed| !matches!(auditee.take_challenge(replayed), Ok(Some(_)))));
            audit = auditee.audit;
        }
    }

    #[test]
    fn a_challenge_that_a_crash_kept_from_being_sealed_is_taken_again() {
        let (mut before, offered) = (auditee(Audit::default()), challenge(1, 0, 100, 5));
        assert!(before.take_challenge(&offered).unwrap().is_some());
        assert!(before.take_challenge(&offered).unwrap().is_none() && before.answered().is_none());
        assert!(auditee(before.audit).take_challenge(&offered).unwrap().is_some());
    }
}
