//! Reads virtual memory during one stop of the guest.
//!
//! Each walk has a bound of its own, but walks nest. The allowance here bounds them all together.

use std::cell::{Cell, RefCell};
use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::{Error, PAGE, Ram, Result, Space, Translation};

const MOST_PAGES: usize = 2048;
/// In reads of a page that is already here.
const COST_OF_FETCHING: u64 = 8;

pub(crate) struct Reader<'a> {
    ram: &'a Ram,
    allowance: Cell<u64>,
    pages: RefCell<HashMap<u64, Box<[u8]>>>,
    /// From a top table and a page's virtual address to its physical one.
    frames: RefCell<HashMap<(u64, u64), u64>>,
}

impl<'a> Reader<'a> {
    pub fn new(ram: &'a Ram, allowance: u64) -> Self {
        Self { ram, allowance: Cell::new(allowance), pages: RefCell::default(), frames: RefCell::default() }
    }

    /// Returns what was left of the earlier allowance.
    pub fn allow(&self, reads: u64) -> u64 {
        self.allowance.replace(reads)
    }

    fn spend(&self, reads: u64) -> Result<()> {
        let left = self.allowance.get().checked_sub(reads);
        self.allowance.set(left.unwrap_or(0));
        left.map(drop).ok_or(Error::Damaged("it takes too many steps"))
    }

    /// Within one page.
    fn read_physical(&self, address: u64, into: &mut [u8]) -> Result<()> {
        let mut pages = self.pages.borrow_mut();
        if pages.len() >= MOST_PAGES {
            pages.clear();
        }
        let page = match pages.entry(address / PAGE) {
            Entry::Occupied(page) => page.into_mut(),
            Entry::Vacant(place) => {
                self.spend(COST_OF_FETCHING)?;
                let mut page = vec![0; PAGE as usize].into_boxed_slice();
                self.ram.read(address / PAGE * PAGE, &mut page)?;
                place.insert(page)
            }
        };
        into.copy_from_slice(&page[(address % PAGE) as usize..][..into.len()]);
        Ok(())
    }

    pub fn translate(&self, space: Space, address: u64) -> Result<Translation> {
        space.translate(address, |place| {
            let mut entry = [0; 8];
            self.read_physical(place, &mut entry).map(|()| u64::from_le_bytes(entry))
        })
    }

    /// A page in the lower half counts only if a process could read it too.
    pub fn physical(&self, space: Space, address: u64) -> Result<u64> {
        self.spend(1)?;
        let key = (space.root, address / PAGE * PAGE);
        if let Some(frame) = self.frames.borrow().get(&key) {
            return Ok(frame + address % PAGE);
        }
        match self.translate(space, address) {
            Ok(Translation::Mapped { physical, is_user, .. }) if is_user || address.cast_signed() < 0 => {
                let mut frames = self.frames.borrow_mut();
                if frames.len() >= MOST_PAGES {
                    frames.clear();
                }
                frames.insert(key, physical / PAGE * PAGE);
                Ok(physical)
            }
            Ok(_) | Err(Error::Absent(_)) => Err(Error::Absent(address)),
            Err(error) => Err(error),
        }
    }

    pub fn read(&self, space: Space, mut address: u64, mut into: &mut [u8]) -> Result<()> {
        while !into.is_empty() {
            let (part, rest) = into.split_at_mut(rest_of_page(address).min(into.len()));
            self.read_physical(self.physical(space, address)?, part).map_err(|error| match error {
                Error::Absent(_) => Error::Absent(address),
                error => error,
            })?;
            (address, into) = (address.wrapping_add(part.len() as u64), rest);
        }
        Ok(())
    }

    pub fn array<const N: usize>(&self, space: Space, address: u64) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read(space, address, &mut bytes).map(|()| bytes)
    }

    pub fn bytes(&self, space: Space, address: u64, length: usize) -> Result<Vec<u8>> {
        const LONGEST: usize = 1 << 20;
        if length > LONGEST {
            return Err(Error::Damaged("a length is too great"));
        }
        let mut bytes = vec![0; length];
        self.read(space, address, &mut bytes).map(|()| bytes)
    }

    /// Without its NUL, and cut at `most` bytes. The page after its end need not be there.
    pub fn string(&self, space: Space, address: u64, most: usize) -> Result<Vec<u8>> {
        let (mut text, mut buffer) = (Vec::new(), [0; 256]);
        while text.len() < most {
            let next = address.wrapping_add(text.len() as u64);
            let part = &mut buffer[..rest_of_page(next).min(most - text.len()).min(256)];
            self.read(space, next, part)?;
            let end = memchr::memchr(0, part);
            text.extend(&part[..end.unwrap_or(part.len())]);
            if end.is_some() {
                break;
            }
        }
        Ok(text)
    }
}

fn rest_of_page(address: u64) -> usize {
    (PAGE - address % PAGE) as usize
}
