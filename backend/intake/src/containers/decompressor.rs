//! Reads a compressed stream, and any that were appended to it, as far as it is readable.

use std::io::{self, Read};

use super::Place;
use super::codec::{Codec, Compression};
use crate::window::Window;

pub(crate) struct Decompressor<'a, 'source> {
    input: &'a mut Window<'source>,
    place: Place<'a>,
    compression: Compression,
    state: State,
    produced: u64,
}

enum State {
    Inside(Codec),
    BetweenStreams,
    Ended,
}

impl<'a, 'source> Decompressor<'a, 'source> {
    pub fn new(
        input: &'a mut Window<'source>,
        compression: Compression,
        place: Place<'a>,
    ) -> io::Result<Self> {
        Ok(Self { input, place, compression, state: State::Inside(Codec::new(compression)?), produced: 0 })
    }

    /// Streams may follow one another (`cat a.gz b.gz`, pigz, pbzip2), with zeros as padding.
    fn find_next_stream(&mut self) -> io::Result<State> {
        loop {
            let padding = self.input.peek(1)?.iter().take_while(|&&byte| byte == 0).count();
            if self.input.consume(padding).is_empty() {
                break;
            }
        }
        let head = self.input.peek(Compression::LONGEST_MAGIC)?;
        if let Some(compression) = Compression::of(head) {
            self.compression = compression;
            return Ok(State::Inside(Codec::new(compression)?));
        }
        if !head.is_empty() {
            let name = self.compression.name();
            self.place.warn(format!("has other data after the end of its {name} stream, which was not read"));
        }
        Ok(State::Ended)
    }

    fn cut_short(&mut self) {
        let (name, produced) = (self.compression.name(), self.produced);
        self.place
            .warn(format!("is a {name} stream that is cut short; its first {produced} bytes were read"));
        self.state = State::Ended;
    }

    fn corrupt(&mut self, cause: &str) {
        let (name, produced) = (self.compression.name(), self.produced);
        self.place.warn(format!(
            "has {name} data that is corrupt or past a limit ({cause}); its first {produced} bytes were \
             read, and those after the damage may be garbled"
        ));
        self.state = State::Ended;
    }
}

impl Read for Decompressor<'_, '_> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        while !output.is_empty() {
            let codec = match &mut self.state {
                State::Inside(codec) => codec,
                State::BetweenStreams => {
                    self.state = self.find_next_stream()?;
                    continue;
                }
                State::Ended => break,
            };
            let step = codec.step(self.input.peek(1)?, output);
            self.input.consume(step.consumed);
            self.produced += step.produced as u64;
            let received = if self.place.expanded { 0 } else { step.consumed };
            self.place.account.charge_expansion(received, step.produced)?;
            match step.ended {
                Ok(true) => self.state = State::BetweenStreams,
                Ok(false) if step.consumed == 0 && step.produced == 0 => self.cut_short(),
                Ok(false) => {}
                Err(cause) => self.corrupt(&cause),
            }
            if step.produced > 0 {
                return Ok(step.produced);
            }
        }
        Ok(0)
    }
}
