//! A buffered reader that can look ahead by any amount, which `BufReader` cannot promise.

use std::io::{self, Read};

const FIRST_CAPACITY: usize = 8 << 10;
/// Large enough to make reads cheap, and small enough to stay in the processor's cache.
const STREAMING_CAPACITY: usize = 256 << 10;

pub(crate) struct Window<'a> {
    source: &'a mut dyn Read,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    exhausted: bool,
}

impl<'a> Window<'a> {
    pub fn new(source: &'a mut dyn Read) -> Self {
        Self { source, buffer: Vec::new(), start: 0, end: 0, exhausted: false }
    }

    /// All that is buffered: at least `wanted` bytes, unless the source ends sooner.
    #[inline]
    pub fn peek(&mut self, wanted: usize) -> io::Result<&[u8]> {
        while self.end - self.start < wanted && !self.exhausted {
            self.read_more()?;
        }
        Ok(&self.buffer[self.start..self.end])
    }

    /// Moves past `count` bytes that `peek` has shown, and returns them.
    #[inline]
    pub fn consume(&mut self, count: usize) -> &[u8] {
        let consumed = &self.buffer[self.start..self.end][..count];
        self.start += count;
        consumed
    }

    /// The next `count` bytes, or `None` (consuming nothing) if the source ends sooner.
    pub fn exactly(&mut self, count: usize) -> io::Result<Option<&[u8]>> {
        let available = self.peek(count)?.len();
        Ok((available >= count).then(|| self.consume(count)))
    }

    fn read_more(&mut self) -> io::Result<()> {
        if self.end == self.buffer.len() {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
            // The buffer starts small, as an import may have a hundred thousand small files.
            if self.buffer.len() < STREAMING_CAPACITY || self.end > self.buffer.len() / 2 {
                self.buffer.resize(FIRST_CAPACITY.max(self.buffer.len() * 2), 0);
            }
        }
        match self.source.read(&mut self.buffer[self.end..]) {
            Ok(0) => self.exhausted = true,
            Ok(count) => self.end += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

impl Read for Window<'_> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        if self.start == self.end && !self.exhausted && output.len() >= FIRST_CAPACITY {
            let count = self.source.read(output)?;
            self.exhausted = count == 0;
            return Ok(count);
        }
        let count = self.peek(1)?.len().min(output.len());
        output[..count].copy_from_slice(self.consume(count));
        Ok(count)
    }
}

/// Reads to the end, and says how many bytes were left.
pub(crate) fn drain(source: &mut dyn Read) -> io::Result<u64> {
    io::copy(source, &mut io::sink())
}

/// Shows every byte that is read to `observer`.
pub(crate) struct Tap<'a, F> {
    pub source: &'a mut dyn Read,
    pub observer: F,
}

impl<F: FnMut(&[u8]) -> io::Result<()>> Read for Tap<'_, F> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(output)?;
        (self.observer)(&output[..count])?;
        Ok(count)
    }
}
