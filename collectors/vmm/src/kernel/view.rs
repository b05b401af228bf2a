//! The guest at one moment. The other files of this module add a reader each.

use super::Kernel;
use super::layout::Layout;
use crate::memory::{Error, Reader, Result};

/// A call takes some hundreds.
pub(super) const MOST_READS: u64 = 1 << 20;

pub struct View<'a> {
    pub(super) kernel: &'a Kernel,
    pub(super) layout: &'a Layout,
    pub(super) reader: Reader<'a>,
}

impl<'a> View<'a> {
    pub(super) fn new(kernel: &'a Kernel) -> Self {
        Self { kernel, layout: &kernel.layout, reader: Reader::new(&kernel.ram, MOST_READS) }
    }

    pub fn bytes(&self, address: u64, length: usize) -> Result<Vec<u8>> {
        self.reader.bytes(self.kernel.space, address, length)
    }

    pub fn u64(&self, address: u64) -> Result<u64> {
        self.word(address, 0)
    }

    pub fn u32(&self, address: u64) -> Result<u32> {
        self.int(address, 0)
    }

    pub(super) fn array<const N: usize>(&self, base: u64, offset: u64) -> Result<[u8; N]> {
        self.reader.array(self.kernel.space, base.wrapping_add(offset))
    }

    pub(super) fn word(&self, base: u64, offset: u64) -> Result<u64> {
        self.array(base, offset).map(u64::from_le_bytes)
    }

    pub(super) fn int(&self, base: u64, offset: u64) -> Result<u32> {
        self.array(base, offset).map(u32::from_le_bytes)
    }

    pub(super) fn short(&self, base: u64, offset: u64) -> Result<u16> {
        self.array(base, offset).map(u16::from_le_bytes)
    }

    pub(super) fn string(&self, base: u64, offset: u64, most: usize) -> Result<Vec<u8>> {
        self.reader.string(self.kernel.space, base.wrapping_add(offset), most)
    }

    /// Zero if the pointer is null, as many are in a task that is ending, or if this kernel lacks the field.
    pub(super) fn word_if(&self, base: u64, offset: impl Into<Option<u64>>) -> Result<u64> {
        offset.into().filter(|_| base != 0).map_or(Ok(0), |offset| self.word(base, offset))
    }

    /// Likewise empty.
    pub(super) fn string_if(
        &self,
        base: u64,
        offset: impl Into<Option<u64>>,
        most: usize,
    ) -> Result<Vec<u8>> {
        offset.into().filter(|_| base != 0).map_or(Ok(Vec::new()), |offset| self.string(base, offset, most))
    }

    /// The structures on a `list_head` or an `hlist_head`, given where in each the link is. It ends with an
    /// error if there are more than `most`, or if it comes round without passing its head.
    pub(super) fn list(&self, head: u64, link: u64, most: usize) -> impl Iterator<Item = Result<u64>> {
        let (mut node, mut count, mut landmark) = (Some(head), 0_usize, head);
        std::iter::from_fn(move || {
            // The head of a hash chain keeps a lock in its lowest bit.
            let next = match self.u64(node.take()?) {
                Ok(next) => next & !1,
                Err(error) => return Some(Err(error)),
            };
            if next == 0 || next == head {
                return None;
            }
            count += 1;
            if next == landmark || count > most {
                return Some(Err(Error::Damaged("a list is too long, or has no end")));
            }
            if count.is_power_of_two() {
                landmark = next;
            }
            node = Some(next);
            Some(Ok(next.wrapping_sub(link)))
        })
    }
}
