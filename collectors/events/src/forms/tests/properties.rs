use fastrand::Rng;

use super::*;
use crate::event::Event;

/// Text made of pieces that look like the fields around it.
fn hostile(random: &mut Rng) -> Vec<u8> {
    const PIECES: [&[u8]; 14] = [
        b" ",
        b"\"",
        b"'",
        b"=",
        b"\n",
        b"\xff",
        b"%41",
        b"/",
        b"CAFE",
        b" inode=1",
        b" nametype=DELETE",
        b" a0=",
        b"\x1d",
        b" msg=audit(1.000:1): ",
    ];
    let pieces = (0..random.usize(1..6)).map(|_| PIECES[random.usize(..PIECES.len())]).collect::<Vec<_>>();
    pieces.concat()
}

fn escaped(text: &[u8], is_awkward: fn(u8) -> bool, escape: fn(u8) -> String) -> Vec<u8> {
    text.iter()
        .flat_map(|&byte| if is_awkward(byte) { escape(byte).into_bytes() } else { vec![byte] })
        .collect()
}

/// The name, the directory and the arguments that the records give.
fn texts(records: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let lines: Vec<_> =
        records.iter().flat_map(|record| unwrap(record, &Clock::default()).into_lines()).collect();
    let records: Vec<_> = lines.iter().map(|line| line.record.as_record()).collect();
    let event = Event::new(lines[0].stamp, &records);
    let path = event.paths().remove(0);
    assert_eq!(path.inode, Some(9));
    path.name.into_iter().chain(event.working_directory()).chain(event.arguments()).map(Vec::from).collect()
}

#[test]
fn hostile_text_comes_back_from_ausearch() {
    let mut random = Rng::with_seed(1);
    for _ in 0..5000 {
        let given: Vec<_> = (0..4).map(|_| hostile(&mut random)).collect();
        let text: Vec<_> = given
            .iter()
            .map(|text| escaped(text, |byte| byte < 32, |byte| format!("\\{byte:03o}")))
            .collect();
        let line = |kind: &str, parts: &[&[u8]]| {
            [format!("type={kind} msg=audit(02/19/25 21:25:11.250:1) : ").as_bytes(), &parts.concat(), b" \n"]
                .concat()
        };
        let records = [
            line("PATH", &[b"item=0 name=", &text[0], b" inode=9 dev=fe:01 mode=file,644 nametype=NORMAL"]),
            line("CWD", &[b"cwd=", &text[1]]),
            line("EXECVE", &[b"argc=2 a0=", &text[2], b" a1=", &text[3]]),
        ];
        assert_eq!(texts(&records), given);
    }
}

#[test]
fn hostile_text_comes_back_from_laurel() {
    let mut random = Rng::with_seed(2);
    for _ in 0..5000 {
        let given: Vec<_> = (0..4).map(|_| hostile(&mut random)).collect();
        let is_awkward = |byte| !(32..127).contains(&byte) || byte == b'%';
        let text = |at: usize| {
            String::from_utf8(escaped(&given[at], is_awkward, |byte| format!("%{byte:02x}"))).unwrap()
        };
        let event = serde_json::json!({
            "ID": "1.000:1", "PATH": [{"name": text(0), "inode": 9}], "CWD": {"cwd": text(1)},
            "EXECVE": {"argc": 2, "ARGV": [text(2), text(3)]},
        });
        assert_eq!(texts(&[event.to_string().into_bytes()]), given);
    }
}

#[test]
fn mangled_records_never_panic_and_the_survey_agrees_with_the_reading() {
    let seeds = [
        "<14>1 - h a - - [x y=\"z\"] node=n type=1300 msg=audit(1.000:1): exit=-2 key=\"k\"#035ARCH=x UID=\"r\"\n",
        "type=SYSCALL msg=audit(02/19/25 21:25:11.250:1) : arch=i386 syscall=chmod exit=EPERM(x y) a1=suid,0755 comm=a exe=/b\n",
        "type=EXECVE msg=audit(2025-02-19 21:25:11.250:1) : argc=9 a0=x a1_len=4 a1[0]=\\012 a1[1]=z a7=y\n",
        "type=TTY msg=audit(1.000:1) : msg='acct=a exe=b' data=\"a\\001\",<^C> saddr={ fam=inet laddr=::1 lport=1 }\n",
        "Wed 2025-02-19 21:25:11 +01 web1 audit[1]: SOCKADDR saddr=0200\0type=CWD msg=audit(1.000:1): cwd=\"/\"",
        r#"{"ID":"1.000:1","EXECVE":{"ARGV":[{"skipped_args":1},"%4"]},"PATH":[{"mode":"0o1","cap_fp":"0x1"}]}"#,
        r#"{"@timestamp":"1","auditd":{"sequence":1,"message_type":"avc","data":{"syscall":"a","a0":"1"},"paths":[{}]}}"#,
    ];
    let mut random = Rng::with_seed(3);
    for _ in 0..20_000 {
        let mut record = seeds[random.usize(..seeds.len())].as_bytes().to_vec();
        for _ in 0..random.usize(1..4) {
            let donor = seeds[random.usize(..seeds.len())].as_bytes();
            let (at, from) = (random.usize(..=record.len()), random.usize(..donor.len()));
            let removed = at..record.len().min(at + random.usize(..6));
            record.splice(removed, donor[from..].iter().copied().take(random.usize(..6)));
        }
        let findings = survey(Survey::new(None, None).unwrap(), &[&record]);
        let unwrapped = unwrap(&record, &findings.clock);
        assert_ne!(unwrapped, Unwrapped::Rebuilt(Vec::new()));
        assert!(findings.audit_records == 1 || unwrapped.into_lines().is_empty(), "{}", lossless(&record));
    }
}
