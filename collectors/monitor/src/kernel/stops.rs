//! The threads that the kernel has sent a stop. Any process that has this descriptor can find them.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::{Mutex, MutexGuard, PoisonError};

use aya::maps::{HashMap, Map, MapData};

use super::error::{Error, Result};

type Table = HashMap<MapData, u32, u32>;

pub struct Stops {
    descriptor: OwnedFd,
    table: Mutex<Table>,
}

impl Stops {
    pub fn from_fd(descriptor: OwnedFd) -> Result<Self> {
        let copy = descriptor.try_clone().map_err(Error::refused("stops"))?;
        let table = MapData::from_fd(copy).and_then(|map| Table::try_from(Map::HashMap(map)));
        Ok(Self { descriptor, table: Mutex::new(table.map_err(Error::refused("stops"))?) })
    }

    pub fn contains(&self, tid: u32) -> bool {
        self.table().get(&tid, 0).is_ok()
    }

    pub fn remove(&self, tid: u32) {
        let _already_gone = self.table().remove(&tid);
    }

    /// Each thread, with its process.
    pub fn list(&self) -> Vec<(u32, u32)> {
        self.table().iter().filter_map(std::result::Result::ok).collect()
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl AsFd for Stops {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.descriptor.as_fd()
    }
}
