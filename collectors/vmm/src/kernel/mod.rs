//! The Linux kernel in a guest's memory: finding it, and reading its structures as the probe would.
//!
//! Trust runs one way: from a vCPU's CR3 to the read-only pages of the kernel's image, from there to its
//! symbols and types, and from those to everything else. RAM is never searched, so what an earlier boot left
//! behind, and what a user of the guest has planted, is never looked at.

mod btf;
mod image;
mod kallsyms;
mod layout;
mod lookup;
#[cfg(any(test, feature = "made-up"))]
pub mod made_up;
mod mappings;
mod objects;
mod paths;
mod pids;
mod registers;
mod snapshots;
mod sockets;
mod tasks;
#[cfg(test)]
mod tests;
mod user;
mod view;
mod vmcoreinfo;

use std::ops::Range;
use std::sync::Arc;

use btf::Btf;
pub use image::Image;
use kallsyms::Symbols;
use layout::{Anchors, Layout};
pub use lookup::Lookup;
pub use objects::{FileRef, Place};
pub use paths::Path;
pub use registers::PtRegs;
pub use snapshots::Snapshots;
pub use tasks::{Ids, TaskRef};
pub use user::{Arguments, User};
pub use view::View;

use crate::memory::{Error, Paging, Ram, Result, Space};

pub struct Kernel {
    ram: Arc<Ram>,
    image: Image,
    /// The kernel's own page tables, which outlive those of any process.
    space: Space,
    symbols: Symbols,
    types: Btf,
    layout: Layout,
    anchors: Anchors,
    release: String,
    boot: u64,
}

impl Kernel {
    /// The vCPU that `paging` is from must be stopped.
    pub fn find(ram: impl Into<Arc<Ram>>, paging: Paging) -> Result<Self> {
        let ram = ram.into();
        let image = Image::locate(&ram, paging)?;
        Self::read(ram, image)
    }

    /// The guest may run meanwhile.
    pub fn read(ram: impl Into<Arc<Ram>>, image: Image) -> Result<Self> {
        let ram = ram.into();
        let symbols = Symbols::find(&ram, &image)?;
        let space = image.space(symbols.needed("init_top_pgt")?);
        let types = symbols.address("__start_BTF").zip(symbols.address("__stop_BTF"));
        let types = types.filter(|(start, stop)| start < stop).ok_or_else(|| {
            Error::lacking("does not describe its structures", "that has CONFIG_DEBUG_INFO_BTF=y")
        })?;
        let types = Btf::parse(image.read_only_bytes(&ram, types.0..types.1)?)?;
        let (layout, anchors) = (Layout::of(&types)?, Anchors::of(&symbols, &types)?);
        let (release, boot) = (String::new(), 0);
        let kernel = Self { ram, image, space, symbols, types, layout, anchors, release, boot };
        let view = kernel.view();
        view.check_vmcoreinfo()?;
        let (release, boot) = (view.release()?, view.boot()?);
        drop(view);
        Ok(Self { release, boot, ..kernel })
    }

    /// Make one for each stop of the guest: it keeps what it has read.
    pub fn view(&self) -> View<'_> {
        View::new(self)
    }

    pub fn symbol(&self, name: &str) -> Option<u64> {
        self.symbols.address(name)
    }

    /// Up to the next symbol.
    pub fn symbol_span(&self, name: &str) -> Option<Range<u64>> {
        self.symbols.span(name)
    }

    /// The same for the symbol that starts there, if one does.
    pub fn span_at(&self, address: u64) -> Option<Range<u64>> {
        self.symbols.span_at(address)
    }

    /// Of a field, such as `thread_info.status` in `task_struct`.
    pub fn offset(&self, structure: &str, field: &str) -> Option<u64> {
        self.types.offset(structure, field)
    }

    /// As `uname -r` prints it, with `?` for anything but printable ASCII.
    pub fn release(&self) -> &str {
        &self.release
    }

    /// The same throughout one boot, and another after the next, even without KASLR.
    pub fn boot(&self) -> u64 {
        self.boot
    }

    /// Whether a stopped vCPU still runs this boot of this kernel.
    pub fn is_running(&self, paging: Paging) -> bool {
        Image::locate(&self.ram, paging).is_ok_and(|image| image.lies_as(&self.image))
            && self.view().boot() == Ok(self.boot)
    }
}
