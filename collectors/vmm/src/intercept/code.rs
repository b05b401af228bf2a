//! The little that must be known of the kernel's machine code.

use crate::kernel::Kernel;

/// Of one function. No handler or wrapper is nearly as long.
const MOST_BYTES: u64 = 4096;
const MOST_FUNCTIONS: usize = 64;
/// From a handler, through its wrappers, to the body.
const DEEPEST: usize = 3;
const CALL: u8 = 0xe8;
const JUMP: u8 = 0xe9;

/// Where a function's breakpoint goes: on the `nop` that it keeps for ftrace, which may follow an `endbr64`.
pub fn entry_of(kernel: &Kernel, name: &str) -> Option<u64> {
    const ENDBR64: u32 = 0xfa1e_0ff3;
    const SEALED_ENDBR64: u32 = 0x001f_0f66;
    let start = kernel.symbol(name)?;
    let has_landing = matches!(kernel.view().u32(start), Ok(ENDBR64 | SEALED_ENDBR64));
    start.checked_add(if has_landing { 4 } else { 0 })
}

/// Where `body` returns to, when `handler` leads to a call of it. Empty if the compiler has inlined it.
///
/// Bytes can look like a call by chance, but hardly like one of exactly this function.
pub fn returns_from(kernel: &Kernel, handler: u64, body: u64) -> Vec<u64> {
    let (view, mut functions) = (kernel.view(), vec![handler]);
    for _ in 0..DEEPEST {
        let code = |&start: &u64| {
            let length = kernel.span_at(start)?.end.saturating_sub(start).min(MOST_BYTES);
            Some(branches(start, &view.bytes(start, length as usize).ok()?))
        };
        let branches: Vec<_> = functions.iter().filter_map(code).flatten().collect();
        let to_body = || branches.iter().filter(|branch| branch.target == body);
        if to_body().next().is_some() {
            return to_body().map(|branch| branch.returns_to).collect::<Option<_>>().unwrap_or_default();
        }
        let starts = branches.iter().map(|branch| branch.target).filter(|&to| kernel.span_at(to).is_some());
        functions = starts.take(MOST_FUNCTIONS).collect();
    }
    Vec::new()
}

#[derive(Debug, PartialEq, Eq)]
struct Branch {
    target: u64,
    /// `None` for a jump.
    returns_to: Option<u64>,
}

fn branches(start: u64, code: &[u8]) -> Vec<Branch> {
    let branch = |(offset, bytes): (usize, &[u8])| {
        let [opcode @ (CALL | JUMP), a, b, c, d] = *bytes else { return None };
        let next = start.wrapping_add(offset as u64 + 5);
        let target = next.wrapping_add_signed(i32::from_le_bytes([a, b, c, d]).into());
        Some(Branch { target, returns_to: (opcode == CALL).then_some(next) })
    };
    code.windows(5).enumerate().filter_map(branch).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_and_jumps_are_found_in_both_directions() {
        let code = [0x55, CALL, 0x10, 0, 0, 0, JUMP, 0xf0, 0xff, 0xff, 0xff, CALL, 0];
        let expected =
            [Branch { target: 0x1016, returns_to: Some(0x1006) }, Branch { target: 0xffb, returns_to: None }];
        assert_eq!(branches(0x1000, &code), expected);
        assert_eq!(branches(u64::MAX, &code).len(), 2);
    }
}
