use super::*;
use crate::fields::Fields;

#[test]
fn a_line_cut_anywhere_holds_only_whole_values() {
    for (kind, body) in [
        (
            "SYSCALL",
            r#"arch=c000003e exit=-13 a0=ff pid=4411 auid=4294967295 comm="id" exe=2F612062 key=(null)"#,
        ),
        (
            "PATH",
            r#"item=10 name="/etc/passwd=x" inode=7001 dev=00:01 mode=0100644 nametype=NORMAL cap_fp=00a0"#,
        ),
        ("SOCKADDR", "saddr=01002F72756E2F646F636B65722E736F636B65742E6C6F6E67"),
        ("AVC", r#"info="two more words" pid=12"#),
    ] {
        let whole: Vec<_> = Fields::new(body.as_bytes()).collect();
        for length in 0..body.len() {
            for tail in ["", "\0\0\0", "\0\0\0\n"] {
                let line = format!("type={kind} msg={STAMP}: {}{tail}", &body[..length]);
                let read = unwrap(line.as_bytes(), &Clock::default()).into_lines().remove(0);
                let fields: Vec<_> = Fields::new(&read.record.body).collect();
                assert_eq!(fields, whole[..fields.len()], "{line}");
                assert!(fields.len() + 1 >= Fields::new(&body.as_bytes()[..length]).count(), "{line}");
            }
        }
    }
}

#[test]
fn a_last_line_that_is_plainly_whole_loses_nothing() {
    for body in
        ["pid=1 key=(null)", "cwd=\"/\"", "pid=1 msg='res=success'", "op=stop res=success", "a=1 res=1"]
    {
        let line = format!("type=X msg={STAMP}: {body}");
        assert_eq!((shown(&line), assumptions(&[line])), (vec![format!("X {body}")], String::new()));
    }
}

#[test]
fn what_may_be_cut_is_reported() {
    assert!(assumptions(&[format!("type=SYSCALL msg={STAMP}: pid=44")]).contains("left out"));
    let title = format!("type=PROCTITLE msg={STAMP}: proctitle=6C73002D6C");
    assert_eq!(shown(&title), ["PROCTITLE proctitle=6C73002D6C"]);
    assert!(assumptions(&[title]).contains("title"));
}

#[test]
fn an_open_quote_is_a_cut_even_before_a_line_break() {
    assert_eq!(shown(format!("type=PATH msg={STAMP}: item=0 name=\"/etc/pas\n")), ["PATH item=0"]);
}

#[test]
fn records_on_both_sides_of_a_hole_are_read() {
    let next = format!("node=a type=DAEMON_START msg={STAMP}: op=start\n");
    for hole in ["\0\0\0\0", ""] {
        let line = format!("node=a type=SYSCALL msg={STAMP}: ppid=1 pid=44{hole}{next}");
        assert_eq!(shown(line), ["a: SYSCALL ppid=1", "a: DAEMON_START op=start"]);
    }
    assert_eq!(shown(format!("\0\0{next}")), ["a: DAEMON_START op=start"]);
    assert!(assumptions(&[format!("type=SYSC\0\0{next}")]).contains("Only a part"));
}

#[test]
fn a_message_cannot_forge_a_second_record() {
    let line = format!("type=USER msg={STAMP}: pid=1 msg='x' type=SYSCALL msg={STAMP}: pid=2'\n");
    assert_eq!(shown(line).len(), 1);
}
