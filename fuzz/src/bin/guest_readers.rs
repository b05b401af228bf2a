//! The readers of a guest's memory, on a small guest whose structures and page tables are damaged.

#![no_main]

use std::sync::LazyLock;

use sealtrace_vmm::kernel::made_up::{Guest, Symbols};

static SOUND: LazyLock<[Guest; 2]> =
    LazyLock::new(|| [4, 5].map(|levels| Guest::new(levels, Symbols::Linux6_4)));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut guest = SOUND[bytes.len() % 2].clone();
    // Each change is two bytes for the word, one for the way, and a number.
    for &[low, high, how, ref number @ ..] in bytes.as_chunks::<11>().0 {
        guest.damage(u16::from_le_bytes([low, high]).into(), how, u64::from_le_bytes(*number));
    }
    if let Ok(kernel) = guest.kernel() {
        guest.read_everything(&kernel);
    }
});
