//! What `std` would give, from the SDK's trusted C library.

#![expect(unsafe_code, reason = "this is the border with C")]

use core::alloc::{GlobalAlloc, Layout};

unsafe extern "C" {
    fn memalign(alignment: usize, size: usize) -> *mut u8;
    fn free(pointer: *mut u8);
    safe fn abort() -> !;
}

struct TrustedHeap;

// SAFETY: `memalign` gives null or memory of that size and alignment, which `free` takes back.
unsafe impl GlobalAlloc for TrustedHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: a layout's alignment is a power of two.
        unsafe { memalign(layout.align(), layout.size()) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, _: Layout) {
        // SAFETY: the caller passes what `alloc` gave, once.
        unsafe { free(pointer) }
    }
}

#[global_allocator]
static HEAP: TrustedHeap = TrustedHeap;

/// The SDK refuses every later call to an enclave that has aborted.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}

/// The precompiled `core` names this, though nothing here unwinds.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}
