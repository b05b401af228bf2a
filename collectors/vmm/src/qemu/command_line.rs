//! What QEMU's command line says of its sockets, and what must be added to it.

use std::path::PathBuf;

use crate::error::TraceError;

pub struct CommandLine(Vec<String>);

impl CommandLine {
    pub fn parse(bytes: &[u8]) -> Self {
        Self(bytes.split(|&byte| byte == 0).map(|word| String::from_utf8_lossy(word).into_owned()).collect())
    }

    pub fn is_qemu(&self) -> bool {
        let program = self.0.first().and_then(|path| path.rsplit('/').next());
        program.is_some_and(|name| name.starts_with("qemu") || name == "kvm")
    }

    fn values<'c>(&'c self, option: &'c str) -> impl Iterator<Item = &'c str> {
        let is_option = move |word: &str| word.starts_with('-') && word.trim_start_matches('-') == option;
        self.0.windows(2).filter(move |pair| is_option(&pair[0])).map(|pair| pair[1].as_str())
    }

    /// libvirt's own monitor is not among them: it is handed over as a descriptor.
    pub fn monitors(&self) -> Vec<PathBuf> {
        let direct = self.values("qmp").filter_map(|value| match value.strip_prefix("chardev:") {
            Some(id) => self.socket_of(id),
            None => setting(value.strip_prefix("unix:")?, "path", true),
        });
        let is_qmp = |value: &&str| setting(value, "mode", false).as_deref() == Some("control");
        let by_device = self.values("mon").filter(is_qmp);
        let by_device = by_device.filter_map(|value| self.socket_of(&setting(value, "chardev", true)?));
        direct.chain(by_device).map(PathBuf::from).collect()
    }

    fn socket_of(&self, id: &str) -> Option<String> {
        let device =
            self.values("chardev").find(|value| setting(value, "id", false).as_deref() == Some(id))?;
        setting(device, "path", false)
    }

    /// The label of the gdbstub's character device.
    pub fn stub_label(&self) -> &str {
        self.values("gdb").find_map(|value| value.strip_prefix("chardev:")).unwrap_or("gdb")
    }

    fn is_libvirts(&self) -> bool {
        self.values("chardev").any(|value| setting(value, "id", false).as_deref() == Some("charmonitor"))
    }

    fn shares_memory(&self) -> bool {
        self.values("object").any(|value| {
            let says = |words: &[&str]| words.iter().any(|word| value.contains(word));
            says(&["share=on", "share=yes", "share=true", "\"share\":true"])
                || (says(&["memory-backend-memfd"]) && !says(&["share=", "\"share\""]))
        })
    }

    /// Names all that is missing at once, since each attempt costs a restart of the guest.
    pub fn advice(&self, pid: u32, has_monitor: bool, has_stub: bool) -> TraceError {
        let has_stub = has_stub || (!has_monitor && self.values("gdb").any(|value| !value.contains("tcp:")));
        let (mut lacks, mut options) = (Vec::new(), Vec::new());
        for (has, what, option) in
            [(has_monitor, "a QMP socket", "qmp"), (has_stub, "a gdbstub on a Unix socket", "gdb")]
        {
            if !has {
                lacks.push(what);
                options.extend([format!("-{option}"), format!("unix:FOLDER/{option},server=on,wait=off")]);
            }
        }
        let lacks_memory = !self.shares_memory();
        lacks.extend(lacks_memory.then_some("shared memory"));
        let remedy = if self.is_libvirts() {
            let arguments: String = options.iter().map(|word| format!("<arg value='{word}'/>")).collect();
            let memory = "<memoryBacking><source type='memfd'/><access mode='shared'/></memoryBacking> and ";
            format!(
                "add {}<commandline xmlns='http://libvirt.org/schemas/domain/qemu/1.0'>{arguments}\
                 </commandline> to its domain with `virsh edit`, then shut it down and start it",
                if lacks_memory { memory } else { "" }
            )
        } else {
            let memory =
                " -object memory-backend-memfd,id=ram,size=SIZE,share=on -machine memory-backend=ram";
            format!("start it with {}{}", options.join(" "), if lacks_memory { memory } else { "" })
        };
        TraceError::setup(format!(
            "The guest (QEMU's pid {pid}) lacks {}; {remedy}, where FOLDER is open only to QEMU and the tracer.",
            lacks.join(" and ")
        ))
    }
}

/// From a list such as `socket,id=a,path=b`, where a comma in a value is doubled.
fn setting(list: &str, key: &str, may_be_first_and_bare: bool) -> Option<String> {
    let parts: Vec<_> = list.replace(",,", "\0").split(',').map(|part| part.replace('\0', ",")).collect();
    let named = parts.iter().find_map(|part| part.strip_prefix(key)?.strip_prefix('='));
    named.or(parts.first().map(String::as_str).filter(|_| may_be_first_and_bare)).map(String::from)
}
