use serde_json::{Value, json};

use super::*;

const CALL: &str = "SYSCALL arch=c000003e syscall=59 success=no exit=-2 a0=1 a1=2 a2=3 a3=4 items=1 ppid=1 pid=7 \
    auid=4294967295 uid=33 ses=4294967295 comm=\"sh\" exe=2F612062 key=\"proc\"";
const PATH: &str = "PATH item=0 name=\"/x%\" inode=9 dev=fe:01 mode=0100755 nametype=NORMAL cap_fp=0";

fn of(document: &Value) -> Vec<String> {
    shown(document.to_string())
}

fn auditbeat_event() -> Value {
    json!({
        "@timestamp": "2025-02-19T21:25:11.250Z",
        "auditd": {
            "sequence": 311, "message_type": "syscall", "result": "fail",
            "data": {
                "arch": "x86_64", "syscall": "execve", "exit": "ENOENT", "a0": "1", "a1": "2", "a2": "3", "a3": "4",
                "argc": "2", "fd0": "3", "fd1": "4", "socket": {"family": "ipv4", "addr": "192.0.2.1", "port": "80"},
            },
            "paths": [{
                "cap_fp": "0", "dev": "fe:01", "inode": "9", "item": "0", "mode": "0100755", "name": "/x%",
                "nametype": "NORMAL",
            }],
        },
        "process": {
            "pid": 7, "parent": {"pid": 1}, "name": "sh", "executable": "/a b", "args": ["sh", ""],
            "working_directory": "/", "title": "sh -c",
        },
        "user": {"id": "33"},
        "tags": ["proc", "forwarded"],
    })
}

fn flatten(prefix: &str, value: &Value, flat: &mut serde_json::Map<String, Value>) {
    match value.as_object() {
        Some(object) => {
            object.iter().for_each(|(key, value)| flatten(&format!("{prefix}{key}."), value, flat))
        }
        None => drop(flat.insert(prefix.trim_end_matches('.').into(), value.clone())),
    }
}

#[test]
fn an_auditbeat_event_is_rebuilt_however_it_is_wrapped() {
    let (nested, mut dotted) = (auditbeat_event(), serde_json::Map::new());
    flatten("", &nested, &mut dotted);
    let expected = [
        CALL,
        "FD_PAIR fd0=3 fd1=4",
        "EXECVE argc=2 a0=\"sh\" a1=\"\"",
        "SOCKADDR saddr=02000050C00002010000000000000000",
        "CWD cwd=\"/\"",
        PATH,
        "PROCTITLE proctitle=7368002D63",
    ];
    let hit = json!({"_index": "a", "_source": nested});
    for document in [json!(dotted), json!([nested]), json!({"hits": {"hits": [hit]}}), hit, nested] {
        assert_eq!(of(&document), expected);
    }
    assert_eq!(shown(format!("{:#}", auditbeat_event())), expected);
}

#[test]
fn a_login_is_rebuilt_without_the_id_that_beats_overwrote() {
    let login = json!({
        "auditd": {"sequence": 1, "message_type": "user_login", "result": "fail", "data": {"op": "login", "acct": "a b"}},
        "user": {"id": "1500", "audit": {"id": "1500", "name": "dana"}},
        "process": {"pid": 7}, "source": {"ip": "192.0.2.1"}, "host": {"name": "web1"},
    });
    let expected = "web1: USER_LOGIN pid=7 auid=1500 msg='op=login acct=612062 addr=192.0.2.1 res=failed' | AUID=\"dana\"";
    assert_eq!(of(&login), [expected]);
    assert!(assumptions(&[login.to_string()]).contains("time is missing"));
}

#[test]
fn original_lines_come_first() {
    let line = format!("type=CWD msg={STAMP}: cwd=612062");
    let mut event = auditbeat_event();
    event["event"] = json!({"original": [line]});
    let bytes: Vec<u8> = line.bytes().collect();
    for document in [
        event,
        json!({"event.original": line}),
        json!({"message": format!("{line}\n")}),
        json!({"MESSAGE": bytes}),
        json!({"record_type": "cwd", "raw_msg": format!("{STAMP}: cwd=612062")}),
        json!({"_AUDIT_ID": "311", "_AUDIT_TYPE": "1307", "_SOURCE_REALTIME_TIMESTAMP": "1740000311250000",
            "__REALTIME_TIMESTAMP": "1740000399000000", "MESSAGE": "CWD cwd=612062"}),
    ] {
        assert_eq!(of(&document), ["CWD cwd=612062"], "{document}");
        let lines = unwrap(document.to_string().as_bytes(), &Clock::default()).into_lines();
        assert_eq!((lines[0].stamp.millis, lines[0].stamp.serial), (1_740_000_311_250, 311));
    }
}

#[test]
fn a_filebeat_record_is_rebuilt() {
    let record = json!({
        "@timestamp": "2025-02-19T21:25:11.250Z", "event.action": "syscall", "auditd.log.sequence": 311,
        "auditd.log.syscall": "59", "auditd.log.success": "no", "auditd.log.a0": "1", "auditd.log.a1": "2",
        "auditd.log.a2": "3", "auditd.log.a3": "4", "auditd.log.items": "1", "auditd.log.ses": "4294967295",
        "auditd.log.key": "proc", "host.architecture": "x86_64", "process.exit_code": -2, "process.pid": 7,
        "process.parent.pid": 1, "process.name": "sh", "process.executable": "/a b", "user.id": "33",
        "user.audit.id": "4294967295",
    });
    assert_eq!(of(&record), [CALL]);
}

#[test]
fn a_laurel_event_is_rebuilt() {
    let event = r#"{"ID":"1740000311.250:311",
        "AVC":[{"pid":7,"tclass":"file","denied":["read","open"]}],
        "SYSCALL":{"arch":"0xc000003e","syscall":59,"success":"no","exit":-2,"items":1,"ppid":1,"pid":7,
            "auid":4294967295,"uid":33,"ses":4294967295,"comm":"sh","exe":"/a b","key":"proc",
            "ARGV":["0x1","0x2","0x3","0x4"],"PPID":{"comm":"init"},"LABELS":["x"]},
        "EXECVE":{"argc":4,"ARGV":["a%ff",{"skipped_args":2},"z"]},
        "PATH":[{"item":0,"name":"/x%25","inode":9,"dev":"fe:01","mode":"0o100755","nametype":"NORMAL","cap_fp":"0x0"}],
        "SOCKADDR":[{"saddr":"%01%00/a%00"}],"PROCTITLE":{"ARGV":["sh","-c"]},"PARENT_INFO":{"ID":"1.000:1"},
        "USER_END":{"pid":7,"msg":{"op":"close","addr":null},"UID":"root"}}"#;
    let expected = [
        "AVC avc:  denied  { read open } for  pid=7 tclass=file",
        CALL,
        "EXECVE argc=4 a0=61FF a3=\"z\"",
        PATH,
        "SOCKADDR saddr=01002F6100",
        "PROCTITLE proctitle=7368002D63",
        "USER_END pid=7 msg='op=close addr=?' | UID=\"root\"",
    ];
    assert_eq!(shown(event), expected);
    assert_eq!(of(&json!({"message": event.replace('\n', "")})), expected);
    assert_eq!(
        shown(format!("Feb 19 21:25:11 web1 laurel: {}\n", event.replace('\n', ""))).len(),
        expected.len()
    );
}

#[test]
fn a_value_cannot_spill_into_other_fields() {
    let event = json!({"ID": "1.000:1", "LOGIN": {"a": "x uid=0", "b c": "1", "d": "\" uid=0", "e": "'"}});
    assert_eq!(of(&event), ["LOGIN a=\"x uid=0\" d=22207569643D30 e=\"'\""]);
}

#[test]
fn nesting_stops_at_64() {
    let nested = |depth: usize| {
        let (open, close) = ("[".repeat(depth - 1), "]".repeat(depth - 1));
        format!(r#"{{"message":"type=EOE msg={STAMP}:","x":{open}{close}}}"#)
    };
    assert_eq!(
        (shown(nested(64)).len(), is_unparsed(nested(65)), is_unparsed(nested(100_000))),
        (1, true, true)
    );
}

#[test]
fn other_documents_are_unparsed() {
    for text in
        ["{}", "[{}]", r#"{"message":"hello"}"#, r#"{"ID":"1.000:1"}"#, r#"{"sequence":1}"#, "{\"ID\":"]
    {
        assert!(is_unparsed(text), "{text}");
    }
}
