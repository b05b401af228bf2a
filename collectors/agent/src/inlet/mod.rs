//! What the broker of monitors has for the log. The sealing loop only ever takes what is already there.
//!
//! When the loop takes nothing, as with a full spool, the pipe fills, and the broker counts what it then drops.

mod roll;
#[cfg(test)]
mod tests;

use std::io::{BufRead, BufReader, Read};
use std::sync::mpsc::{self, Receiver, SyncSender, TryRecvError};

pub use roll::{Ending, Roll};
use sealtrace_events::monitor::{LONGEST_RECORD, Sealed};

const MOST_WAITING: usize = 1024;

#[allow(clippy::large_enum_variant, reason = "the larger is the common one")]
enum Message {
    Record(Sealed),
    Unreadable,
    BrokerEnded,
}

pub struct Feeder(SyncSender<Message>);

pub struct Inlet {
    messages: Receiver<Message>,
    pub roll: Roll,
}

#[derive(PartialEq, Eq)]
pub enum Taken {
    One,
    Nothing,
    /// No broker will follow.
    Closed,
}

pub fn channel() -> (Feeder, Inlet) {
    let (sender, messages) = mpsc::sync_channel(MOST_WAITING);
    (Feeder(sender), Inlet { messages, roll: Roll::default() })
}

impl Feeder {
    /// For one life of the broker. Each line is a record's kind, a space and its JSON.
    pub fn read_to_end(&self, pipe: impl Read) {
        let (mut pipe, mut line) = (BufReader::with_capacity(64 << 10, pipe), Vec::new());
        let longest = LONGEST_RECORD as u64 + 8;
        while (&mut pipe).take(longest).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
            if !line.ends_with(b"\n") {
                _ = pipe.skip_until(b'\n');
            }
            // Once the loop has ended, reading on lets the broker end too.
            _ = self.0.send(read(&line).map_or(Message::Unreadable, Message::Record));
            line.clear();
        }
        _ = self.0.send(Message::BrokerEnded);
    }
}

fn read(line: &[u8]) -> Option<Sealed> {
    let (kind, json) = str::from_utf8(line).ok()?.strip_suffix('\n')?.split_once(' ')?;
    Sealed::decode(kind.parse().ok()?, json.as_bytes())
}

impl Inlet {
    /// Moves one message into the roll. `ending` is what it means if the broker has ended.
    pub fn take(&mut self, ending: Ending) -> Taken {
        match self.messages.try_recv() {
            Ok(Message::Record(Sealed::Report(report))) => self.roll.report(report),
            Ok(Message::Record(Sealed::Hit(hit))) => self.roll.hit(hit),
            Ok(Message::Unreadable) => self.roll.unreadable += 1,
            Ok(Message::BrokerEnded) => self.roll.end_all(ending),
            Err(TryRecvError::Empty) => return Taken::Nothing,
            Err(TryRecvError::Disconnected) => return Taken::Closed,
        }
        Taken::One
    }
}
