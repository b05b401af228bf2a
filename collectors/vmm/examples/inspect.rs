//! `inspect PID QMP_SOCKET [PATH...]` prints, as JSON, what the readers make of a guest that is paused.
//! `e2e/vm/test_memory.py` compares that with the guest's own `/proc`.

use std::error::Error;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::process::ExitCode;
use std::time::{Instant, SystemTime};

use sealtrace_events::probe::{Object, Snapshot};
use sealtrace_vmm::kernel::{Image, Kernel, Lookup, View};
use sealtrace_vmm::memory::{Paging, Ram};
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    match inspect() {
        Ok(report) => println!("{report}"),
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

fn inspect() -> Result<Value> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let [pid, socket, paths @ ..] = &words[..] else { return Err("inspect PID QMP_SOCKET [PATH...]".into()) };
    let mut qmp = BufReader::new(UnixStream::connect(socket)?);
    ask(&mut qmp, "qmp_capabilities", json!({}))?;
    let mut monitor = |command: &str| {
        let answer = ask(&mut qmp, "human-monitor-command", json!({ "command-line": command }))?;
        Ok(answer.as_str().unwrap_or_default().to_owned())
    };
    let ram = Ram::of_qemu(pid.parse()?, &mut monitor)?;
    let registers = monitor("info registers")?;
    let paging = Paging { cr3: register(&registers, "CR3=", 0)?, cr4: register(&registers, "CR4=", 0)? };
    let (image, locating) = timed(|| Image::locate(&ram, paging));
    let image = image?;
    let (kernel, reading) = timed(|| Kernel::read(ram, image));
    let kernel = kernel?;

    let now = SystemTime::UNIX_EPOCH.elapsed()?.as_nanos().try_into()?;
    let (snapshots, listing) = timed(|| kernel.view().snapshots(now));
    let (snapshots, view) = (snapshots?, kernel.view());
    let init = view.init_task()?;
    let (call, calling) = timed(|| {
        let view = kernel.view();
        view.task_without_paths(init).and(view.saved_registers(init)).and(view.descriptor(init, 0))
    });
    call?;
    // In user mode, the kernel's GS base is not among those that the monitor prints.
    let current = (register(&registers, "CPL=", 0)? == 0)
        .then(|| Result::Ok(view.task(view.current_task(register(&registers, "GS =", 1)?)?)?));
    Ok(json!({
        "release": kernel.release(),
        "boot": kernel.boot(),
        "is_running": kernel.is_running(paging),
        "text": kernel.symbol("_stext"),
        "current": current.transpose()?.map(|task| text(&task.name)),
        "unread": snapshots.unread,
        "processes": snapshots.list.iter().map(|each| process(&view, each)).collect::<Result<Vec<_>>>()?,
        "paths": paths.iter().map(|path| look_up(&view, path)).collect::<Result<Vec<_>>>()?,
        "microseconds": { "locate": locating, "read": reading, "snapshots": listing, "call": calling },
    }))
}

fn ask(qmp: &mut BufReader<UnixStream>, command: &str, arguments: Value) -> io::Result<Value> {
    qmp.get_mut().write_all(json!({ "execute": command, "arguments": arguments }).to_string().as_bytes())?;
    for line in qmp.lines() {
        let mut message: Value = serde_json::from_str(&line?)?;
        if let Some(error) = message.get("error") {
            return Err(io::Error::other(error.to_string()));
        }
        if let Some(answer) = message.get_mut("return") {
            return Ok(answer.take());
        }
    }
    Err(io::ErrorKind::UnexpectedEof.into())
}

fn register(registers: &str, label: &str, position: usize) -> Result<u64> {
    let digits = registers.split_once(label).and_then(|(_, rest)| rest.split_whitespace().nth(position));
    Ok(u64::from_str_radix(digits.ok_or("The monitor shows no such register.")?, 16)?)
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, u128) {
    let start = Instant::now();
    (work(), start.elapsed().as_micros())
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

fn object(object: &Object) -> Value {
    let Object { device, inode, mode, owner, group, socket, .. } = object;
    let stat = format!("{}:{} {inode} {mode:x} {owner} {group}", device.major, device.minor);
    json!({ "stat": stat, "path": text(&object.path), "socket": socket })
}

fn process(view: &View<'_>, process: &Snapshot) -> Result<Value> {
    let task = &process.task;
    let thread = view.task_by_pid(view.init_task()?, task.tid)?.ok_or("A listed thread has no pid.")?;
    let registers = view.saved_registers(thread)?;
    let descriptors =
        process.descriptors.iter().map(|((number, held), flags)| json!([number, object(held), flags]));
    let mappings = process.mappings.iter().map(|(held, can_write)| json!([object(held), can_write]));
    Ok(json!({
        "pid": view.ids(thread)?.pid, "ppid": task.ppid, "inner_pid": task.inner_pid,
        "uids": task.uids, "gids": task.gids, "login_uid": task.login_uid, "session": task.session,
        "name": text(&task.name), "executable": text(&task.executable), "cgroup": text(&task.cgroup),
        "host_name": text(&task.host_name), "namespaces": task.namespaces, "started": process.started,
        "arguments": process.arguments.iter().map(|argument| text(argument)).collect::<Vec<_>>(),
        "working_directory": text(&process.working_directory),
        "descriptors": descriptors.collect::<Vec<_>>(), "mappings": mappings.collect::<Vec<_>>(),
        "call": [registers.orig_ax, registers.di, registers.sp, registers.ip],
    }))
}

fn look_up(view: &View<'_>, path: &str) -> Result<Value> {
    let init = view.init_task()?;
    Ok(match view.look_up(init, view.root(init)?, path.as_bytes(), true)? {
        Lookup::Found(place) => view.object_with_path(init, place)?.as_ref().map(object).into(),
        Lookup::Missing => "missing".into(),
        Lookup::Unknown => "unknown".into(),
    })
}
