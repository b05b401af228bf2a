//! Fills a call's descriptors and details from the parts of its message.

use sealtrace_events::probe::{Binding, Detail, SystemCall};

use crate::calls::{self, PLANS};
use crate::decoder::{Defined, Objects};
use crate::error::{Error, Result};
use crate::messages::{CallHead, Part, Reader, split_arguments};
use crate::names::{self, Naming, Operand};
use crate::swaps::Swaps;

/// In the order of `enum incomplete`.
const INCOMPLETE: [&str; 3] = ["address", "descriptor", "targets"];

pub struct Details<'a> {
    head: &'a CallHead,
    call: &'a mut SystemCall,
    objects: &'a Objects,
    swaps: &'a mut Swaps,
    operands: [Option<Operand<'a>>; 2],
    programs: Vec<&'a Defined>,
    made: Vec<Binding>,
}

impl<'a> Details<'a> {
    pub fn new(
        head: &'a CallHead,
        call: &'a mut SystemCall,
        objects: &'a Objects,
        swaps: &'a mut Swaps,
    ) -> Self {
        let (operands, programs, made) = Default::default();
        let mut details = Self { head, call, objects, swaps, operands, programs, made };
        if let Some(binding) = details.binding(head.args[0] as i32, head.object) {
            details.call.descriptors = vec![binding];
        }
        details
    }

    fn defined(&mut self, id: u64) -> Option<&'a Defined> {
        if id == 0 {
            return None;
        }
        let defined = self.objects.get(&id);
        match defined {
            None => incomplete(self.call, "object"),
            Some(defined) if defined.is_cut => incomplete(self.call, "path"),
            Some(_) => {}
        }
        defined
    }

    fn binding(&mut self, number: i32, id: u64) -> Option<Binding> {
        Some((number, self.defined(id)?.object.clone()))
    }

    fn operand(&mut self, part: &Part<'_>) -> Result<&mut Operand<'a>> {
        Ok(self.operands.get_mut(part.number as usize).ok_or(Error::Malformed)?.get_or_insert_default())
    }

    pub fn add(&mut self, part: &Part<'a>) -> Result<()> {
        match part.kind {
            Part::DESCRIPTOR => {
                let binding = self.binding(part.number, part.value);
                self.call.descriptors.extend(binding);
            }
            Part::MADE => {
                let binding = self.binding(part.number, part.value);
                self.made.extend(binding);
            }
            Part::NAME => {
                self.operand(part)?.given = part.text;
                self.operand(part)?.found = self.defined(part.value);
            }
            Part::BASE => self.operand(part)?.base = self.defined(part.value),
            Part::AFTER => self.operand(part)?.after = self.defined(part.value),
            Part::PROGRAM => {
                let program = self.defined(part.value);
                self.programs.extend(program);
            }
            Part::DIRECTORY => {
                let path = self.defined(part.value).map(|folder| folder.object.path.clone());
                self.call.details.extend(path.map(Detail::WorkingDirectory));
            }
            Part::ARGUMENTS => self.arguments(part),
            Part::INCOMPLETE => {
                incomplete(self.call, INCOMPLETE.get(part.number as usize).ok_or(Error::Malformed)?);
            }
            _ => self.call.details.push(plain_detail(part)?),
        }
        Ok(())
    }

    fn arguments(&mut self, part: &Part<'_>) {
        let (count, list) = (part.number.cast_unsigned(), split_arguments(part.text));
        // Missing arguments show in the count, but the cut end of the last one does not.
        if part.value > part.text.len() as u64 && list.len() >= count as usize {
            incomplete(self.call, "arguments");
        }
        self.call.details.push(Detail::Arguments { count, list });
    }

    pub fn finish(mut self) {
        let (head, pid) = (self.head, self.call.task.pid);
        if head.has(CallHead::ENTRY_UNSEEN) {
            incomplete(self.call, "entry");
        }
        if head.has(CallHead::CONTESTED) {
            let mut numbers: Vec<_> = self.call.descriptors.iter().map(|binding| binding.0).collect();
            // The table may have been empty at that number both times that it was read.
            numbers.extend(PLANS[usize::from(head.index)].descriptors(&head.args));
            self.swaps.add_candidates(pid, head.entered, &numbers, &mut self.call.descriptors);
            incomplete(self.call, "descriptor");
        }
        if self.operands.iter().any(Option::is_some) {
            let naming = Naming {
                roles: PLANS[usize::from(head.index)].roles,
                succeeded: head.result >= 0,
                created: head.has(CallHead::CREATED),
                exchanged: head.has(CallHead::EXCHANGED),
            };
            names::add_paths(self.call, naming, &self.operands, &self.programs);
        }
        if self.made.is_empty() {
            return;
        }
        self.add_accepted_address();
        if head.has(CallHead::SHARED_TABLE) {
            self.made.iter().for_each(|binding| self.swaps.note(pid, head.exited, binding.clone()));
        }
        self.call.descriptors.append(&mut self.made);
    }

    /// It comes from the new socket, so it is there even if the caller did not ask for it.
    fn add_accepted_address(&mut self) {
        const ACCEPT_OPERATIONS: [u64; 2] = [5, 18];
        let Some(socket) = &self.made[0].1.socket else { return };
        let accepts = match calls::name(self.head.index) {
            Some("socketcall") => ACCEPT_OPERATIONS.contains(&self.head.args[0]),
            name => matches!(name, Some("accept" | "accept4")),
        };
        if accepts && !socket.remote.is_empty() {
            self.call.details.push(Detail::Address(socket.remote.clone()));
        }
    }
}

fn plain_detail(part: &Part<'_>) -> Result<Detail> {
    let mut text = Reader::new(part.text);
    Ok(match part.kind {
        Part::ADDRESS => Detail::Address(part.text.into()),
        Part::PAIR => Detail::Pair(part.number, part.value as i32),
        Part::MAPPING => Detail::Mapping { descriptor: part.number, flags: part.value },
        Part::OPEN_HOW => Detail::OpenHow { flags: text.u64()?, mode: text.u64()?, resolve: text.u64()? },
        Part::SOCKET_CALL => Detail::SocketCall(text.arguments()?),
        Part::CHILD => {
            Detail::Child { pid: part.number.cast_unsigned(), tid: text.u32()?, flags: part.value }
        }
        Part::TARGET => Detail::Target { pid: part.number.cast_unsigned() },
        _ => return Err(Error::Malformed),
    })
}

pub fn incomplete(call: &mut SystemCall, what: &str) {
    let detail = Detail::Incomplete(what.into());
    if !call.details.contains(&detail) {
        call.details.push(detail);
    }
}
