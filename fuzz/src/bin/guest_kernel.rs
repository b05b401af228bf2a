//! Finding a guest's kernel, when its symbol table and its types are damaged.

#![no_main]

use std::sync::LazyLock;

use sealtrace_vmm::kernel::made_up::{CONSTANTS, Guest, Symbols};

static SOUND: LazyLock<[Guest; 5]> = LazyLock::new(|| Symbols::ALL.map(|form| Guest::new(4, form)));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&form, mut rest)) = bytes.split_first() else { return };
    let mut guest = SOUND[usize::from(form) % SOUND.len()].clone();
    // Each change is two bytes for its place, one for its length, and its bytes.
    while let [low, high, length, after @ ..] = rest
        && let Some((change, later)) = after.split_at_checked(usize::from(length % 16))
    {
        let at = usize::from(u16::from_le_bytes([*low, *high])) % CONSTANTS as usize;
        guest.bytes[at..][..change.len()].copy_from_slice(change);
        rest = later;
    }
    if let Ok(kernel) = guest.kernel() {
        guest.read_everything(&kernel);
    }
});
