//! The breakpoints that stay for as long as one kernel is watched.

use std::ops::Range;

use foldhash::HashMap;

use super::Method;
use super::code::{entry_of, returns_from};
use super::families::{FAMILIES, Family, HANDLER_PREFIXES, Until, Way, Witness};
use crate::kernel::Kernel;
use crate::memory::{Error, Result};

const WAY_OUT: &str = "syscall_exit_to_user_mode";

#[derive(Clone, Copy, Debug)]
pub enum Site {
    /// Every call passes here, once neither seccomp nor ptrace can change it any more.
    Dispatch,
    /// Every call returns through here, and so does a new thread.
    End,
    Entry {
        family: &'static Family,
        until: Until,
        witness: Witness,
    },
    /// The first argument is the child, which has not run yet.
    Fork,
    /// The second argument says whether the thread is its process's last.
    Exit,
}

pub struct Sites {
    pub fixed: HashMap<u64, Site>,
    /// Every call returns through one of these.
    pub end: (Vec<u64>, Until),
    pub text: Range<u64>,
    /// For each call that is intercepted selectively, where one that is under way already can return.
    awaited: HashMap<&'static str, (Vec<u64>, Until)>,
}

impl Sites {
    pub fn of(kernel: &Kernel, method: Method) -> Result<Self> {
        let needed = |name: &str, remedy: &str| {
            entry_of(kernel, name).ok_or_else(|| Error::lacking(&format!("has no function {name}"), remedy))
        };
        let ordinary = "from 5.10 on";
        let end = match entry_of(kernel, WAY_OUT) {
            Some(at) => (vec![at], Until::End),
            None => (after_dispatch(kernel)?, Until::Long),
        };
        let text = needed("_stext", ordinary)?..needed("_etext", ordinary)?;
        let mut sites = Self { fixed: HashMap::default(), end, text, awaited: HashMap::default() };
        sites.fixed.insert(needed("taskstats_exit", "that has CONFIG_TASKSTATS=y")?, Site::Exit);
        match method {
            Method::Hardware => {
                let dispatch =
                    needed("x64_sys_call", "from April 2024 or later, or use --intercept selective")?;
                let end = needed(WAY_OUT, "up to 6.15, or use --intercept selective")?;
                sites.fixed.extend([(dispatch, Site::Dispatch), (end, Site::End)]);
                sites.fixed.extend(entry_of(kernel, "ia32_sys_call").map(|at| (at, Site::Dispatch)));
            }
            Method::Selective => {
                needed("__x64_sys_read", ordinary)?;
                sites.fixed.insert(needed("wake_up_new_task", ordinary)?, Site::Fork);
                FAMILIES.iter().for_each(|family| sites.add(kernel, family));
            }
        }
        Ok(sites)
    }

    /// A handler that cannot be shown to pass a better place gets a breakpoint itself.
    fn add(&mut self, kernel: &Kernel, family: &'static Family) {
        let site = |until, witness| Site::Entry { family, until, witness };
        let named = |name| HANDLER_PREFIXES.map(|prefix| format!("{prefix}{name}"));
        let mut handlers: Vec<_> = family.names.iter().flat_map(named).collect();
        handlers.retain(|handler| kernel.symbol(handler).is_some());
        let mut awaited = self.end.clone();
        match family.way {
            Way::Handlers => {}
            Way::Checks(checks) => {
                if let Some(all) =
                    checks.iter().map(|name| entry_of(kernel, name)).collect::<Option<Vec<_>>>()
                {
                    self.fixed.extend(all.into_iter().map(|at| (at, site(Until::End, family.witness))));
                    handlers.clear();
                }
            }
            Way::Body(body, until) => {
                let mut returns = Vec::new();
                handlers.retain(|handler| {
                    let both = kernel.symbol(handler).zip(kernel.symbol(body));
                    let found = both.map(|(from, to)| returns_from(kernel, from, to)).unwrap_or_default();
                    returns.extend(&found);
                    found.is_empty()
                });
                returns.sort_unstable();
                returns.dedup();
                if let Some(at) = entry_of(kernel, body).filter(|_| !returns.is_empty()) {
                    self.fixed.insert(at, site(until, family.witness));
                    awaited = (returns, until);
                }
            }
        }
        for handler in &handlers {
            self.fixed.extend(entry_of(kernel, handler).map(|at| (at, site(Until::Long, Witness::None))));
        }
        for name in family.names {
            let is_direct = named(name).iter().any(|handler| handlers.contains(handler));
            self.awaited.insert(name, if is_direct { self.end.clone() } else { awaited.clone() });
        }
    }

    /// `None` for a call that is not intercepted selectively.
    pub fn awaited(&self, name: &str) -> Option<(Vec<u64>, Until)> {
        self.awaited.get(name).cloned()
    }
}

/// Newer kernels inline the way out into each way in.
fn after_dispatch(kernel: &Kernel) -> Result<Vec<u64>> {
    const WAYS_IN: [(&str, &str); 5] = [
        ("do_syscall_64", "x64_sys_call"),
        ("do_syscall_64", "x32_sys_call"),
        ("do_int80_emulation", "ia32_sys_call"),
        ("fred_int80_emulation", "ia32_sys_call"),
        ("do_fast_syscall_32", "ia32_sys_call"),
    ];
    let both = |(way, dispatcher)| kernel.symbol(way).zip(kernel.symbol(dispatcher));
    let places: Vec<_> =
        WAYS_IN.into_iter().filter_map(both).map(|(from, to)| returns_from(kernel, from, to)).collect();
    if places.is_empty() || places.iter().any(Vec::is_empty) {
        return Err(Error::lacking(
            "returns from its calls in an unknown way",
            "of a distribution, such as Debian's",
        ));
    }
    Ok(places.concat())
}
