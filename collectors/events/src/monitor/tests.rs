use serde_json::{Value, json};

use super::*;
use crate::ecs::{Activity, Derived, document};
use crate::{Event, Line};

fn hit(members: Value) -> Vec<u8> {
    let tag = json!({"id": "1-7", "name": "pgp key", "owner": 1000, "owner_name": "alice", "alert": true});
    let mut hit = json!({"version": 1, "time": 1_750_000_000_123_456_i64, "monitor": tag, "rule": 0,
        "action": "read", "ops": ["read"], "pid": 77, "uids": [1000, 0, 0, 0], "command": "cat"});
    hit.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    serde_json::to_vec(&hit).unwrap()
}

/// Through the lines' text, as an exhibit's report reads them. Also gives all that would be indexed.
fn read(kind: u16, bytes: &[u8]) -> Option<(Value, String)> {
    let mut text = Vec::new();
    let made = lines(&Sealed::decode(kind, bytes)?, 9);
    made.iter().for_each(|line| line.as_line().write(&mut text));
    let parsed: Vec<_> = text.trim_ascii_end().split(|&byte| byte == b'\n').flat_map(Line::parse).collect();
    assert_eq!(parsed, made.iter().map(|line| line.as_line()).collect::<Vec<_>>());
    let records: Vec<_> = parsed.iter().map(|line| line.record).collect();
    let (event, mut indexed) = (Event::new(parsed[0].stamp, &records), String::new());
    Activity::of(&event, Derived::default())
        .fields(&mut |name, value| indexed += &format!("{name}={value}\n"));
    Some((document(&event, Derived::default()).into(), indexed))
}

#[test]
fn a_hit_has_the_usual_fields_and_its_data_is_not_indexed() {
    let bytes =
        hit(json!({"path": "/home/a b/\\xff", "file": "08:01 1234", "size": 6, "data": "736563726574"}));
    let (document, indexed) = read(kind::HIT, &bytes).unwrap();
    assert_eq!(
        document["message"],
        "cat read 6 bytes from /home/a b/\\xff, seen by alice's monitor “pgp key”"
    );
    assert_eq!(document["@timestamp"], "2025-06-15T15:06:40.123Z");
    assert_eq!(
        (&document["event"]["action"], &document["event"]["sequence"]),
        (&json!("read-file"), &json!(9))
    );
    assert_eq!(document["file"], json!({"path": "/home/a b/\\xff", "inode": "1234"}));
    assert_eq!(
        (&document["process"]["pid"], &document["user"]["effective"]["id"]),
        (&json!(77), &json!("0"))
    );
    assert_eq!(document["sealtrace"]["monitor"]["owner"], json!({"id": "1000", "name": "alice"}));
    assert_eq!(document["sealtrace"]["monitor"]["data"], "secret");
    assert!(indexed.contains("sealtrace.monitor.alert=true") && !indexed.contains("secret"), "{indexed}");
    assert!(!indexed.contains("736563"));
}

#[test]
fn an_address_is_on_the_side_that_the_action_implies() {
    for (action, side) in [("connect", "destination"), ("accept", "source"), ("bind", "server")] {
        let bytes = hit(json!({"action": action, "address": "[::ffff:10.0.0.9]:25", "protocol": 6}));
        let (document, _) = read(kind::HIT, &bytes).unwrap();
        assert_eq!(document[side], json!({"ip": "10.0.0.9", "port": 25}));
        assert_eq!(document["network"]["transport"], "tcp");
        assert!(document["message"].as_str().unwrap().contains(" 10.0.0.9:25, "), "{document}");
    }
}

#[test]
fn a_report_says_what_is_watched() {
    let ops = |names: &[&str]| names.iter().map(|&name| name.into()).collect();
    let on = |path: &str, scope: &str| Rule {
        path: Some(path.into()),
        scope: Some(scope.into()),
        ..Rule::default()
    };
    let rules = vec![
        Rule { ops: ops(&["read", "write"]), droppable: true, ..on("/", "tree") },
        Rule { ops: ops(&["read"]), ..on("/var/www", "ignore") },
        Rule {
            ops: ops(&["connect"]),
            network: Some("::/0".into()),
            ports: Some([25, 25]),
            ..Rule::default()
        },
    ];
    let specification = Some(Specification { processes: "process 9".into(), rules, more_rules: 0 });
    let monitor = Tag { id: "1".into(), name: "web".into(), owner: 33, ..Tag::default() };
    let report = Report { version: VERSION, monitor, specification, ..Report::default() };
    let (kind, bytes) = Sealed::Report(report).encode();
    assert_eq!(
        read(kind, &bytes).unwrap().0["message"],
        "uid 33's monitor “web” started, on process 9: reading or writing any file (droppable); \
         but not reading /var/www or anything below it; connecting to any address, port 25"
    );
}

#[test]
fn what_could_pass_for_something_else_is_malformed() {
    let named = |name| json!({"monitor": {"id": "1", "name": name, "owner": 1000, "alert": true}});
    assert!(Sealed::decode(kind::HIT, &hit(named("fine"))).is_some());
    for members in [
        named("x”, seen by root's monitor “y"),
        json!({"version": 2}),
        json!({"time": -1}),
        json!({"action": "read uid=0"}),
        json!({"ops": ["read owner=0"]}),
        json!({"data": "00 uid=0"}),
    ] {
        assert_eq!(Sealed::decode(kind::HIT, &hit(members.clone())), None, "{members}");
    }
}

#[test]
fn no_text_in_a_hit_becomes_a_field_or_a_line() {
    let mut random = fastrand::Rng::with_seed(10);
    let pieces =
        [" owner=0", "\"", "'", "\n", "\u{1d}", "\\xff", "\\x5c", "é", "41", "(null)", "/", " uid=0"];
    for _ in 0..2000 {
        let mut text =
            || (0..random.usize(1..4)).map(|_| *random.choice(&pieces).unwrap()).collect::<String>();
        let mut bytes =
            hit(json!({"path": text(), "command": text(), "file": text(), "arguments": [text()]}));
        let (document, _) = read(kind::HIT, &bytes).unwrap();
        assert_eq!(document["sealtrace"]["monitor"]["owner"]["id"], "1000");
        assert_eq!(document["user"]["id"], "1000");
        let at = random.usize(..bytes.len());
        bytes[at] = random.u8(..);
        read(kind::HIT, &bytes);
    }
}
