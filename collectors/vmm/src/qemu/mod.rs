//! Control of a stock QEMU, through its monitor (QMP) and its gdbstub.

mod command_line;
mod find;
mod libvirt;
mod line;
mod monitor;
mod registers;
mod stub;
#[cfg(test)]
mod tests;

pub use find::{Qemu, Target};
pub use monitor::{Monitor, Status};
pub use registers::Registers;
pub use stub::{Cpu, Stop, Stub, Trap};
