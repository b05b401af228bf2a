//! A guest's memory, by physical and by virtual address. All of it is hostile, and it may change at any time.

mod error;
mod paging;
mod qemu;
mod ram;
mod reader;
#[cfg(test)]
mod tests;

pub use error::{Error, Result};
pub use paging::{PAGE, Paging};
pub(crate) use paging::{Space, Translation};
pub use ram::Ram;
pub(crate) use reader::Reader;
