//! Events as JSON. It is written by hand, as a monitor may print a million a second.

use std::os::unix::ffi::OsStrExt;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::{Event, Ids};

const HEX: &[u8; 16] = b"0123456789abcdef";

impl Event {
    /// The event as one JSON object, as `sealtrace-agent monitor` prints it.
    ///
    /// It is all printable ASCII, so it is safe in a terminal. Where a path, a name or the data is
    /// not UTF-8, its text is approximate, and a key ending in `_hex` has the exact bytes.
    ///
    /// ```
    /// use sealtrace_monitor_client::{Action, Event};
    ///
    /// let mut event = Event::new(Action::Write, 0);
    /// event.data = Some(b"\x1b\xff".to_vec());
    /// assert!(event.to_json().ends_with(r#""data":"\u001b\ufffd","data_hex":"1bff"}"#));
    /// ```
    pub fn to_json(&self) -> String {
        let mut out = Vec::with_capacity(512);
        self.write_json(&mut out);
        String::from_utf8(out).expect("it is ASCII")
    }

    /// Appends what [`to_json`](Self::to_json) gives, without allocating for each event.
    pub fn write_json(&self, out: &mut Vec<u8>) {
        let mut json = Json(out);
        json.raw("{\"action\":\"");
        json.raw(self.action.name());
        json.raw("\"");
        json.number("rule", Some(self.rule as u64));
        json.raw(",\"ops\":[");
        for (place, name) in self.ops.names().enumerate() {
            json.raw(if place == 0 { "\"" } else { ",\"" });
            json.raw(name);
            json.raw("\"");
        }
        json.raw("]");
        json.time(self.time);
        json.number("pid", self.pid);
        json.number("tid", self.tid);
        json.ids(["uid", "euid", "suid", "fsuid"], self.user);
        json.ids(["gid", "egid", "sgid", "fsgid"], self.group);
        json.bytes("command", self.command.as_deref().map(OsStrExt::as_bytes));
        json.number("program_device", self.program.map(|file| file.device));
        json.number("program_inode", self.program.map(|file| file.inode));
        json.number("device", self.file.map(|file| file.device));
        json.number("inode", self.file.map(|file| file.inode));
        json.bytes("path", self.path.as_deref().map(|path| path.as_os_str().as_bytes()));
        json.bytes("new_path", self.new_path.as_deref().map(|path| path.as_os_str().as_bytes()));
        json.number("size", self.size);
        json.bytes("data", self.data.as_deref());
        json.number("mode", self.mode);
        if let Some(address) = self.address {
            json.bytes("address", Some(address.ip().to_string().as_bytes()));
            json.number("port", Some(address.port()));
        }
        json.number("protocol", self.protocol);
        json.number("other_pid", self.other_pid);
        json.number("signal", self.signal);
        json.number("exit_code", self.exit_code);
        json.raw(if self.withheld { ",\"withheld\":true" } else { "" });
        json.raw(if self.truncated { ",\"truncated\":true}" } else { "}" });
    }
}

struct Json<'a>(&'a mut Vec<u8>);

impl Json<'_> {
    #[inline(always)]
    fn raw(&mut self, text: &str) {
        self.0.extend_from_slice(text.as_bytes());
    }

    #[inline(always)]
    fn key(&mut self, key: &str, suffix: &str) {
        self.raw(",\"");
        self.raw(key);
        self.raw(suffix);
        self.raw("\":");
    }

    #[inline(always)]
    fn number(&mut self, key: &str, value: Option<impl Into<u64>>) {
        if let Some(value) = value {
            self.key(key, "");
            self.digits(value.into(), 1);
        }
    }

    fn digits(&mut self, mut value: u64, least: usize) {
        let mut digits = [b'0'; 20];
        let mut first = digits.len();
        while value > 0 {
            first -= 1;
            digits[first] += (value % 10) as u8;
            value /= 10;
        }
        self.0.extend_from_slice(&digits[first.min(digits.len() - least)..]);
    }

    #[inline(always)]
    fn ids(&mut self, keys: [&str; 4], ids: Option<Ids>) {
        self.number(keys[0], ids.map(|ids| ids.real));
        self.number(keys[1], ids.map(|ids| ids.effective));
        self.number(keys[2], ids.map(|ids| ids.saved));
        self.number(keys[3], ids.map(|ids| ids.file_system));
    }

    fn time(&mut self, time: Option<SystemTime>) {
        let Some(time) = time else { return };
        let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
        let (year, month, day) = date(since.as_secs() / 86_400);
        let second = since.as_secs() % 86_400;
        self.key("time", "");
        for (before, value, width) in [
            (b'"', year, 4),
            (b'-', month, 2),
            (b'-', day, 2),
            (b'T', second / 3600, 2),
            (b':', second / 60 % 60, 2),
            (b':', second % 60, 2),
            (b'.', since.subsec_nanos().into(), 9),
        ] {
            self.0.push(before);
            self.digits(value, width);
        }
        self.raw("Z\"");
    }

    #[inline(always)]
    fn bytes(&mut self, key: &str, bytes: Option<&[u8]>) {
        let Some(bytes) = bytes else { return };
        self.key(key, "");
        self.0.push(b'"');
        if bytes.iter().all(|byte| is_plain(*byte)) {
            self.0.extend_from_slice(bytes);
        } else {
            self.odd_bytes(key, bytes);
        }
        self.0.push(b'"');
    }

    fn odd_bytes(&mut self, key: &str, bytes: &[u8]) {
        for unit in String::from_utf8_lossy(bytes).encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte) if is_plain(byte) => self.0.push(byte),
                Ok(byte @ (b'"' | b'\\')) => self.0.extend([b'\\', byte]),
                Ok(b'\n') => self.raw("\\n"),
                _ => {
                    self.raw("\\u");
                    self.hex(&unit.to_be_bytes());
                }
            }
        }
        if str::from_utf8(bytes).is_err() {
            self.0.push(b'"');
            self.key(key, "_hex");
            self.0.push(b'"');
            self.hex(bytes);
        }
    }

    fn hex(&mut self, bytes: &[u8]) {
        for byte in bytes {
            self.0.extend([HEX[usize::from(byte >> 4)], HEX[usize::from(byte & 15)]]);
        }
    }
}

fn is_plain(byte: u8) -> bool {
    matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\'
}

/// The year, month and day. It counts years from March, so that a leap day comes last.
fn date(days_since_1970: u64) -> (u64, u64, u64) {
    const DAYS_BEFORE_1970: u64 = 719_468;
    const DAYS_IN_400_YEARS: u64 = 146_097;
    const DAYS_IN_4_YEARS: u64 = 1461;
    let quarters = 4 * (days_since_1970 + DAYS_BEFORE_1970) + 3;
    let (century, quarters) = (quarters / DAYS_IN_400_YEARS, (quarters % DAYS_IN_400_YEARS) | 3);
    let (year, day) = (100 * century + quarters / DAYS_IN_4_YEARS, quarters % DAYS_IN_4_YEARS / 4);
    // Any five months from March on have 153 days.
    let (month, day) = ((5 * day + 2) / 153, (5 * day + 2) % 153 / 5 + 1);
    if month < 10 { (year, month + 3, day) } else { (year + 1, month - 9, day) }
}
