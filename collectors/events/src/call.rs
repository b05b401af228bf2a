//! The SYSCALL record.

use crate::fields::{Fields, RawValue};
use crate::line::Record;
use crate::text::leading_number;
use crate::vocabulary;

/// The numbers that change with every call are read at once. The rest is kept as text, since it is the
/// same for most of a process's calls and so is seldom needed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Call<'a> {
    /// An `AUDIT_ARCH_*` value.
    pub arch: u32,
    pub number: Option<u32>,
    pub name: Option<&'a str>,
    pub personality: Option<u64>,
    /// Absent for a call that does not return.
    pub success: Option<bool>,
    pub exit: Option<i64>,
    pub args: [Option<u64>; 4],
    pub ppid: Option<u32>,
    pub pid: Option<u32>,
    /// The rest of the record: credentials, terminal, program, label and key.
    pub context: &'a [u8],
    pub enriched: &'a [u8],
}

impl<'a> Call<'a> {
    pub fn parse(record: &Record<'a>) -> Self {
        let mut call = Self::in_kernel_order(record).unwrap_or_else(|| Self::in_any_order(record));
        call.name = call.number.and_then(|number| vocabulary::syscall_name(call.arch, number));
        if call.name.is_none() {
            let named = Fields::new(call.enriched).value("SYSCALL").or_else(|| record.value("syscall"));
            call.name =
                named.and_then(|name| str::from_utf8(name.bytes).ok()).filter(|name| is_call_name(name));
        }
        call
    }

    /// A short cut for nearly all records. Where it gives anything, [`Self::in_any_order`] gives the same.
    #[inline]
    fn in_kernel_order(record: &Record<'a>) -> Option<Self> {
        let (mut call, rest) = (Self { enriched: record.enriched, ..Self::default() }, &mut &*record.body);
        call.arch = labelled(rest, b"arch=", 16)?;
        call.number = Some(labelled(rest, b" syscall=", 10)?);
        if let Some(exit) = labelled(rest, b" success=yes exit=", 10) {
            (call.success, call.exit) = (Some(true), Some(exit));
        } else if let Some(error) = labelled::<i64, _>(rest, b" success=no exit=-", 10) {
            (call.success, call.exit) = (Some(false), Some(-error));
        }
        for (argument, label) in call.args.iter_mut().zip([b" a0=", b" a1=", b" a2=", b" a3="]) {
            *argument = Some(labelled(rest, label, 16)?);
        }
        labelled::<u64, _>(rest, b" items=", 10)?;
        call.ppid = Some(labelled(rest, b" ppid=", 10)?);
        call.pid = Some(labelled(rest, b" pid=", 10)?);
        call.context = rest;
        rest.starts_with(b" auid=").then_some(call)
    }

    fn in_any_order(record: &Record<'a>) -> Self {
        let mut call = Self { enriched: record.enriched, ..Self::default() };
        let mut fields = record.fields();
        loop {
            call.context = fields.rest();
            match fields.next() {
                Some((key, value)) if call.take(key, value).is_some() => {}
                _ => break,
            }
        }
        if call.pid.is_none() {
            // Some converters reorder the fields.
            for (key, value) in fields {
                call.take(key, value);
            }
        }
        call
    }

    /// `None` if the field is not one of the leading numbers, or is malformed.
    #[inline]
    fn take(&mut self, key: &[u8], value: RawValue<'_>) -> Option<()> {
        match key {
            b"arch" => self.arch = value.hex()?.try_into().ok()?,
            b"syscall" => self.number = value.decimal(),
            b"per" => self.personality = Some(value.hex()?),
            b"success" => {
                self.success = Some(match value.bytes {
                    b"yes" => true,
                    b"no" => false,
                    _ => return None,
                });
            }
            b"exit" => self.exit = Some(value.decimal()?),
            [b'a', index @ b'0'..=b'3'] => self.args[usize::from(index - b'0')] = Some(value.hex()?),
            b"items" => {}
            b"ppid" => self.ppid = Some(value.decimal()?),
            b"pid" => self.pid = Some(value.decimal()?),
            _ => return None,
        }
        Some(())
    }

    pub fn failed(&self) -> bool {
        self.success == Some(false)
    }

    /// The error number of a failed call.
    pub fn errno(&self) -> Option<u32> {
        // PowerPC logs the number without its sign.
        self.exit.filter(|_| self.failed()).and_then(|exit| exit.unsigned_abs().try_into().ok())
    }

    /// An argument of the C type `int`, whose register's upper half holds anything.
    pub fn int(&self, index: usize) -> Option<i32> {
        self.args[index].map(|register| register as i32)
    }

    /// A field of the [context](Self::context).
    pub fn value(&self, key: &str) -> Option<RawValue<'a>> {
        Fields::new(self.context).value(key)
    }
}

/// Moves past a label and the number after it, if both are there.
#[inline(always)]
fn labelled<N: TryFrom<u64>, const LENGTH: usize>(
    text: &mut &[u8],
    label: &[u8; LENGTH],
    radix: u32,
) -> Option<N> {
    let (number, rest) = leading_number(text.strip_prefix(label)?, radix)?;
    let number = number.try_into().ok()?;
    *text = rest;
    Some(number)
}

fn is_call_name(name: &str) -> bool {
    !name.starts_with(|first: char| first.is_ascii_digit())
        && !name.is_empty()
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(body: &str) -> Call<'_> {
        Call::parse(&Record::new(b"SYSCALL", body.as_bytes()))
    }

    #[test]
    fn numbers_are_read_and_the_rest_is_kept() {
        let call =
            parse("arch=c000003e syscall=257 success=no exit=-2 a0=ffffff9c items=1 ppid=1 pid=7 uid=0");
        assert_eq!((call.name, call.errno(), call.int(0)), (Some("openat"), Some(2), Some(-100)));
        assert_eq!((call.ppid, call.pid, call.context), (Some(1), Some(7), &b" uid=0"[..]));
    }

    #[test]
    fn the_short_cut_never_reads_a_record_differently() {
        let (mut random, mut taken) = (fastrand::Rng::with_seed(8), 0);
        for _ in 0..20_000 {
            let result = random.choice(["", " success=yes exit=3", " success=no exit=-2"]).unwrap();
            let numbers = "a0=ffffffffffffff9c a1=7f a2=0 a3=8 items=1 ppid=4294967295 pid=7";
            let mut body = format!("arch=c000003e syscall=257{result} {numbers} auid=0").into_bytes();
            let at = random.usize(..body.len());
            body.splice(
                at..at + random.usize(..2),
                random.choice(b"09fF -=\"x").copied().filter(|_| random.bool()),
            );
            let record = Record::new(b"SYSCALL", &body);
            if let Some(call) = Call::in_kernel_order(&record) {
                assert_eq!(call, Call::in_any_order(&record));
                taken += 1;
            }
        }
        assert!(taken > 5000);
    }

    #[test]
    fn fields_may_come_in_any_order() {
        let call = parse("comm=\"id\" pid=7 syscall=59 arch=c000003e");
        assert_eq!((call.name, call.pid), (Some("execve"), Some(7)));
        assert_eq!(call.value("comm").unwrap().bytes, b"id");
    }

    #[test]
    fn a_call_newer_than_our_tables_takes_auditds_name() {
        assert_eq!(parse("arch=c000003e syscall=9999 pid=1\x1dSYSCALL=novel").name, Some("novel"));
        assert_eq!(parse("arch=c000003e syscall=9999 pid=1\x1dSYSCALL=unknown-syscall(9999)").name, None);
    }
}
