//! What the kernel says about itself.

use super::View;
use crate::memory::{Error, PAGE, Result};

impl View<'_> {
    /// VMCOREINFO has some addresses from the linker, which proves that the symbol table was read rightly.
    /// Only the note that the kernel itself points to counts: any process can write one that looks the same.
    pub(super) fn check_vmcoreinfo(&self) -> Result<()> {
        let Some(variable) = self.kernel.symbol("vmcoreinfo_data") else { return Ok(()) };
        let note = match self.u64(variable)? {
            0 => return Ok(()),
            address => self.string(address, 0, PAGE as usize)?,
        };
        for line in String::from_utf8_lossy(&note).lines() {
            for name in ["_stext", "init_uts_ns", "init_top_pgt"] {
                if let Some(digits) = line.strip_prefix(&format!("SYMBOL({name})="))
                    && u64::from_str_radix(digits, 16).ok() != self.kernel.symbol(name)
                {
                    return Err(Error::Damaged("the kernel's symbols contradict its VMCOREINFO"));
                }
            }
        }
        Ok(())
    }

    pub(super) fn release(&self) -> Result<String> {
        let release = self.string(self.kernel.anchors.first_uts_namespace, self.layout.release, 64)?;
        Ok(release.iter().map(|&byte| if byte.is_ascii_graphic() { char::from(byte) } else { '?' }).collect())
    }

    /// The idle task's stack canary is drawn at each boot. Half of it is enough, and keeps the whole a secret.
    pub(super) fn boot(&self) -> Result<u64> {
        let canary = self.word_if(self.kernel.anchors.idle_task, self.layout.task_canary)?;
        Ok(canary >> 32 ^ self.started(self.init_task()?)?)
    }
}
