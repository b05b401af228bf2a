//! What is particular to a kind of call. Most of it is in the caller's memory, which may be paged out.

use sealtrace_events::probe::{Detail, SystemCall};
use sealtrace_probe::shared::{Kind, MANY, incomplete};

use super::{Begun, Reading, Request};
use crate::memory::Result;

const ADDRESS_BYTES: usize = 128;
const MOST_CONTROL_MESSAGES: usize = 8;
const MOST_RIGHTS: u64 = 253;

/// The fields of a `struct msghdr`, each in a word.
mod header {
    pub const NAME: u64 = 0;
    pub const NAME_LENGTH: u64 = 1;
    pub const CONTROL: u64 = 4;
    pub const CONTROL_LENGTH: u64 = 5;
}

impl Reading<'_> {
    /// The process that is signalled or reached into, which may be gone by the call's return.
    pub(super) fn target(&self, request: &Request) -> Result<Option<u32>> {
        let number = match request.plan.kind {
            Kind::Reach => request.plan.subject_in(&request.args),
            Kind::Signal if request.name != "pidfd_send_signal" => Some(request.args[0]),
            _ => None,
        };
        let Some(number) = number.map(|number| number as i32).filter(|&number| number > 0) else {
            return Ok(None);
        };
        let task = self.view.task_by_pid(self.task, number.cast_unsigned())?;
        task.map(|task| Ok(self.view.ids(task)?.pid)).transpose()
    }

    pub(super) fn add_particulars(&mut self, call: &mut SystemCall, begun: &Begun) -> Result<()> {
        let request = &begun.request;
        let (args, succeeded) = (request.args, call.result.is_some_and(|result| result >= 0));
        if request.name == "socketcall" {
            call.details.push(Detail::SocketCall([args[0], args[1], args[2], args[3]]));
        }
        match request.plan.kind {
            Kind::Address => self.add_address(call, args[1], Some(args[2] as u32))?,
            Kind::SendTo => self.add_address(call, args[4], Some(args[5] as u32))?,
            Kind::ReceiveFrom if succeeded => self.add_address(call, args[4], self.int(args[5]))?,
            Kind::SendMessage => self.add_message(call, request)?,
            Kind::ReceiveMessage if succeeded => {
                self.add_message(call, request)?;
                for number in self.received(request).unwrap_or_default() {
                    self.add_new(call, number)?;
                }
            }
            Kind::OpenHow => match [0, 8, 16].map(|offset| self.word(args[2].wrapping_add(offset), false)) {
                [Some(flags), Some(mode), Some(resolve)] => {
                    call.details.push(Detail::OpenHow { flags, mode, resolve });
                }
                _ => incomplete(call, "arguments"),
            },
            Kind::Pair if succeeded => self.add_pair(call, request.plan.subject_in(&args).unwrap_or(0))?,
            Kind::Map => call.details.push(Detail::Mapping { descriptor: args[4] as i32, flags: args[3] }),
            Kind::Signal | Kind::Reach => match begun.target {
                Some(pid) => call.details.push(Detail::Target { pid }),
                None if succeeded && request.plan.kind == Kind::Signal => incomplete(call, "targets"),
                None => {}
            },
            Kind::ChangeDirectory if succeeded => self.add_working_directory(call)?,
            _ => {}
        }
        Ok(())
    }

    fn int(&self, address: u64) -> Option<u32> {
        self.view.user(self.task).ok()?.u32(address).ok()
    }

    pub(super) fn word(&self, address: u64, is_narrow: bool) -> Option<u64> {
        self.view.user(self.task).ok()?.word(address, is_narrow).ok()
    }

    fn add_pair(&mut self, call: &mut SystemCall, address: u64) -> Result<()> {
        let Some(both) = self.word(address, false) else {
            incomplete(call, "descriptor");
            return Ok(());
        };
        let (first, second) = (both as i32, (both >> 32) as i32);
        call.details.push(Detail::Pair(first, second));
        [first, second].into_iter().try_for_each(|number| self.add_new(call, number).map(drop))
    }

    fn add_address(&mut self, call: &mut SystemCall, address: u64, length: Option<u32>) -> Result<()> {
        if address == 0 || length.is_some_and(|length| length.cast_signed() <= 0) {
            return Ok(());
        }
        let read = |length: u32| {
            self.view.user(self.task).ok()?.bytes(address, ADDRESS_BYTES.min(length as usize)).ok()
        };
        let Some(bytes) = length.and_then(read) else {
            incomplete(call, "address");
            return Ok(());
        };
        let is_relative_unix_path = matches!(bytes[..], [1, 0, first, ..] if first != 0 && first != b'/');
        call.details.push(Detail::Address(bytes));
        if is_relative_unix_path { self.add_working_directory(call) } else { Ok(()) }
    }

    fn field_address(request: &Request, field: u64) -> u64 {
        request.args[1].wrapping_add(field * word_bytes(request))
    }

    fn field(&self, request: &Request, field: u64) -> Option<u64> {
        self.word(Self::field_address(request, field), request.is_narrow())
    }

    fn add_message(&mut self, call: &mut SystemCall, request: &Request) -> Result<()> {
        let (name, before) = (self.field(request, header::NAME), call.details.len());
        let length = self.int(Self::field_address(request, header::NAME_LENGTH));
        self.add_address(call, name.unwrap_or(0), length)?;
        // Of several messages, only the first one's address is given.
        if name.is_none() || (call.details.len() > before && request.plan.has(MANY) && call.result > Some(1))
        {
            incomplete(call, "address");
        }
        Ok(())
    }

    /// The descriptors that came with a message.
    fn received(&self, request: &Request) -> Option<Vec<i32>> {
        const SOCKET_RIGHTS: u64 = 1 << 32 | 1;
        let word = word_bytes(request);
        let mut control = self.field(request, header::CONTROL)?;
        let end = control.checked_add(self.field(request, header::CONTROL_LENGTH)?)?;
        for _ in 0..MOST_CONTROL_MESSAGES {
            let data = control.checked_add(word + 8).filter(|&data| data <= end)?;
            let size = self.word(control, request.is_narrow())?;
            let count = size.checked_sub(word + 8)? / 4;
            if self.word(control + word, false)? == SOCKET_RIGHTS {
                let number = |index| Some(self.int(data.checked_add(index * 4)?)?.cast_signed());
                return (0..count.min(MOST_RIGHTS)).map(number).collect();
            }
            control = control.checked_add(size.checked_next_multiple_of(word)?)?;
        }
        None
    }
}

fn word_bytes(request: &Request) -> u64 {
    if request.is_narrow() { 4 } else { 8 }
}
