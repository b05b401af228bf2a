//! Where the kernel's image lies, as a vCPU's own page tables have it.

use std::ops::Range;

use crate::memory::{Error, PAGE, Paging, Ram, Reader, Result, Space, Translation};

/// KASLR puts the image somewhere in here, below everything else.
const WINDOW: Range<u64> = 0xffff_ffff_8000_0000..0xffff_ffff_c000_0000;
const LARGEST: u64 = 256 << 20;

#[derive(Clone, Debug)]
pub struct Image {
    start: u64,
    /// The image is in one piece in physical memory too.
    physical_start: u64,
    levels: u32,
    /// The kernel gives parts of its image back after booting, and may leave them mapped, for writing. Any
    /// process can come to own those.
    read_only: Vec<Range<u64>>,
    has_data: bool,
}

impl Image {
    /// The vCPU must be stopped, or its tables could be freed meanwhile.
    pub fn locate(ram: &Ram, paging: Paging) -> Result<Self> {
        let space = paging.space().ok_or(Error::NotBooted)?;
        let reader = Reader::new(ram, 1 << 16);
        // With page-table isolation, user mode has a top table that leaves the kernel's data out, and the
        // whole one is the page before it. Otherwise that page could be anyone's, so it is tried second.
        [space, Space { root: space.root & !PAGE, ..space }]
            .into_iter()
            .find_map(|space| Self::mapped_in(&reader, space).filter(|image| image.has_data))
            // Protecting its code is the last thing that the kernel does before it starts init. Some other
            // pages, such as the interrupt table, are protected long before.
            .filter(|image| image.read_only.first().is_some_and(|run| run.start == image.start))
            .ok_or(Error::NotBooted)
    }

    fn mapped_in(reader: &Reader<'_>, space: Space) -> Option<Self> {
        let (mut found, mut address, mut end) = (None, WINDOW.start, WINDOW.end);
        while address < end {
            let translation = reader.translate(space, address).ok()?;
            let (Translation::Mapped { size, .. } | Translation::Hole { size }) = translation;
            let next = (address | (size - 1)).saturating_add(1).min(end);
            if let Translation::Mapped { physical, is_writable, is_user: false, .. } = translation {
                let image = found.get_or_insert_with(|| Self {
                    start: address,
                    physical_start: physical,
                    levels: space.levels,
                    read_only: Vec::new(),
                    has_data: false,
                });
                end = end.min(image.start + LARGEST);
                if image.physical(address) == physical {
                    image.add(address..next.min(end), is_writable);
                }
            }
            address = next;
        }
        found
    }

    fn add(&mut self, pages: Range<u64>, is_writable: bool) {
        match self.read_only.last_mut() {
            _ if is_writable => self.has_data = true,
            Some(last) if last.end == pages.start => last.end = pages.end,
            _ => self.read_only.push(pages),
        }
    }

    fn physical(&self, address: u64) -> u64 {
        address.wrapping_sub(self.start).wrapping_add(self.physical_start)
    }

    pub(super) fn start(&self) -> u64 {
        self.start
    }

    pub(super) fn read_only(&self) -> &[Range<u64>] {
        &self.read_only
    }

    pub(super) fn lies_as(&self, other: &Self) -> bool {
        (self.start, self.physical_start, self.levels) == (other.start, other.physical_start, other.levels)
    }

    /// The address space whose top table is at this address in the image.
    pub(super) fn space(&self, table: u64) -> Space {
        Space { root: self.physical(table) / PAGE * PAGE, levels: self.levels }
    }

    pub(super) fn read_only_bytes(&self, ram: &Ram, span: Range<u64>) -> Result<Vec<u8>> {
        if !self.read_only.iter().any(|run| run.contains(&span.start) && span.end <= run.end) {
            return Err(Error::Damaged("the kernel's constants are not write-protected"));
        }
        let mut bytes = vec![0; span.end.saturating_sub(span.start) as usize];
        ram.read(self.physical(span.start), &mut bytes).map(|()| bytes)
    }
}
