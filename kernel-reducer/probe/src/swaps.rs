//! What was lately put into descriptor tables that threads share. A contested call may have used any of it.

use std::collections::VecDeque;

use sealtrace_events::probe::Binding;

const REMEMBERED: usize = 4096;
const MOST_CANDIDATES: usize = 64;

#[derive(Default)]
pub struct Swaps(VecDeque<Swap>);

struct Swap {
    pid: u32,
    exited: u64,
    binding: Binding,
}

impl Swaps {
    pub fn note(&mut self, pid: u32, exited: u64, binding: Binding) {
        if self.0.len() == REMEMBERED {
            self.0.pop_front();
        }
        self.0.push_back(Swap { pid, exited, binding });
    }

    /// Adds whatever else has had one of these numbers since the call's entry.
    pub fn add_candidates(&self, pid: u32, entered: u64, numbers: &[i32], bindings: &mut Vec<Binding>) {
        for swap in self.0.iter().filter(|swap| swap.pid == pid && swap.exited >= entered) {
            let is_new = numbers.contains(&swap.binding.0) && !bindings.contains(&swap.binding);
            if is_new && bindings.len() < MOST_CANDIDATES {
                bindings.push(swap.binding.clone());
            }
        }
    }
}
