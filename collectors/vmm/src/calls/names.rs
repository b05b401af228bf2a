//! What the names that a call is given lead to.

use sealtrace_events::probe::{Detail, SystemCall};
use sealtrace_probe::shared::{Kind, Naming, Operand, Role, add_paths, incomplete};

use super::descriptors::Made;
use super::reading::{Seen, is_regular};
use super::{Begun, Reading, Request};
use crate::kernel::{Lookup, Place};
use crate::memory::Result;

const PATH_BYTES: usize = 4096;
const AT_FDCWD: i32 = -100;

/// As it stood at the call's entry.
pub struct Name {
    /// `None` if it was not paged in.
    given: Option<Vec<u8>>,
    base: Option<Place>,
    found: Option<Seen>,
}

/// What the return adds to that.
#[derive(Default)]
struct Later {
    given: Vec<u8>,
    base: Option<Seen>,
    found: Option<Seen>,
    after: Option<Seen>,
}

impl Reading<'_> {
    pub(super) fn name(
        &mut self,
        request: &Request,
        slot: usize,
        witnessed: Option<Place>,
    ) -> Result<Option<Name>> {
        let role = request.plan.roles[slot];
        if role == Role::None || (role == Role::Text && request.plan.name_in(&request.args, slot) == Some(0))
        {
            return Ok(None);
        }
        let base =
            self.view.base(self.task, request.plan.base_in(&request.args, slot).unwrap_or(AT_FDCWD))?;
        let given = self.given(request, slot);
        let found = match (witnessed, role) {
            (Some(place), _) => self.see_with_path(place)?,
            (None, Role::Lookup | Role::LookupLink | Role::Delete | Role::Replace) => {
                self.look_up(request, slot, base, given.as_deref())?
            }
            _ => None,
        };
        Ok(Some(Name { given, base, found }))
    }

    /// No name at all stands for the descriptor before it, as an empty one does.
    fn given(&self, request: &Request, slot: usize) -> Option<Vec<u8>> {
        match request.plan.name_in(&request.args, slot)? {
            0 => Some(Vec::new()),
            address => self.view.user(self.task).and_then(|user| user.string(address, PATH_BYTES)).ok(),
        }
    }

    fn look_up(
        &mut self,
        request: &Request,
        slot: usize,
        base: Option<Place>,
        given: Option<&[u8]>,
    ) -> Result<Option<Seen>> {
        const AT_SYMLINK_NOFOLLOW: u64 = 0x100;
        const AT_SYMLINK_FOLLOW: u64 = 0x400;
        let role = request.plan.roles[slot];
        let flags = request.plan.subject_in(&request.args).filter(|_| slot == 0 && role != Role::Delete);
        let is_reversed = flags.is_some_and(|flags| flags & (AT_SYMLINK_NOFOLLOW | AT_SYMLINK_FOLLOW) != 0);
        let follows = matches!(role, Role::Lookup | Role::Open) != is_reversed;
        let Some(given) = given else { return Ok(None) };
        let Some(base) = (if given.starts_with(b"/") { Some(self.view.root(self.task)?) } else { base })
        else {
            return Ok(None);
        };
        // Another vCPU may have stopped halfway through changing the cache.
        match self.view.look_up(self.task, base, given, follows) {
            Ok(Lookup::Found(place)) => self.see_with_path(place),
            _ => Ok(None),
        }
    }

    pub(super) fn add_names(
        &mut self,
        call: &mut SystemCall,
        begun: &Begun,
        made: Option<Made>,
    ) -> Result<()> {
        const RENAME_EXCHANGE: u64 = 2;
        let Request { plan, args, .. } = &begun.request;
        let naming = Naming {
            roles: plan.roles,
            succeeded: call.result.is_some_and(|result| result >= 0),
            created: made.as_ref().is_some_and(|made| made.was_created),
            exchanged: plan.subject_in(args).is_some_and(|flags| flags & RENAME_EXCHANGE != 0),
        };
        let has_executed = plan.kind == Kind::Exec && naming.succeeded;
        let mut later = [Later::default(), Later::default()];
        later[0].found = made.map(|made| made.seen);
        for (slot, name) in begun.names.iter().enumerate() {
            if let Some(name) = name {
                self.complete(call, &begun.request, slot, name, &mut later[slot])?;
            }
        }
        let program = self.view.program(self.task)?.filter(|_| has_executed);
        let program = program.map(|place| self.see_with_path(place)).transpose()?.flatten();
        let mut operands = [0, 1].map(|slot| {
            let (name, later) = (begun.names[slot].as_ref()?, &later[slot]);
            let [base, found, after] =
                [later.base.as_ref(), name.found.as_ref().or(later.found.as_ref()), later.after.as_ref()]
                    .map(|seen| Some(&seen?.defined));
            Some(Operand { given: &later.given, base, found, after })
        });
        // The program is another file than the one that was named if that is a script.
        let mut interpreter = program.as_ref().map(|program| &program.defined);
        if let (Some(operand), Some(program)) = (&mut operands[0], interpreter) {
            let named = &operand.found.get_or_insert(program).object;
            interpreter
                .take_if(|_| (named.device, named.inode) == (program.object.device, program.object.inode));
        }
        if operands
            .iter()
            .flatten()
            .flat_map(|it| [it.base, it.found, it.after])
            .flatten()
            .any(|it| it.is_cut)
        {
            incomplete(call, "path");
        }
        add_paths(call, naming, &operands, interpreter.as_slice());
        if has_executed { self.add_arguments(call) } else { Ok(()) }
    }

    /// By now the kernel has paged the name in, and has cached what it leads to.
    fn complete(
        &mut self,
        call: &SystemCall,
        request: &Request,
        slot: usize,
        name: &Name,
        later: &mut Later,
    ) -> Result<()> {
        const EPERM: i64 = 1;
        const EACCES: i64 = 13;
        let (role, result) = (request.plan.roles[slot], call.result.unwrap_or_default());
        if later.found.as_ref().is_some_and(|opened| is_regular(&opened.defined.object)) {
            return Ok(());
        }
        let memory_is_new = request.plan.kind == Kind::Exec && result >= 0;
        let given = name.given.clone().or_else(|| self.given(request, slot).filter(|_| !memory_is_new));
        let is_known = name.found.is_some() || later.found.is_some();
        match (role, request.plan.kind) {
            (Role::Replace, _) if result >= 0 => {
                later.after = self.look_up(request, slot, name.base, given.as_deref())?;
            }
            (Role::Text, _) => {}
            (Role::Delete, _) if result >= 0 => {}
            (_, Kind::ChangeDirectory) if !is_known && result >= 0 => {
                later.found = self.see_with_path(self.view.working_directory(self.task)?)?;
            }
            _ if !is_known && (result >= 0 || [-EPERM, -EACCES].contains(&result)) => {
                later.found = self.look_up(request, slot, name.base, given.as_deref())?;
            }
            _ => {}
        }
        later.given = given.unwrap_or_default();
        let is_resolved = name.found.is_some() || later.found.is_some() || later.after.is_some();
        let is_relative = later.given.first().is_some_and(|&first| first != b'/');
        if let Some(base) = name.base.filter(|_| is_relative && !is_resolved && role != Role::Text) {
            later.base = self.see_with_path(base)?;
        }
        Ok(())
    }

    fn add_arguments(&mut self, call: &mut SystemCall) -> Result<()> {
        self.add_working_directory(call)?;
        let arguments = self.view.arguments(self.task)?;
        // Missing arguments show in the count, but the cut end of the last one does not.
        if arguments.is_cut && arguments.list.len() >= arguments.count as usize {
            incomplete(call, "arguments");
        }
        call.details.push(Detail::Arguments { count: arguments.count, list: arguments.list });
        Ok(())
    }

    pub(super) fn add_working_directory(&mut self, call: &mut SystemCall) -> Result<()> {
        let path = self.view.path(self.task, self.view.working_directory(self.task)?)?;
        call.details.push(Detail::WorkingDirectory(path.text));
        Ok(())
    }
}
