use super::*;

#[test]
fn a_plain_line_is_borrowed_and_raises_no_doubt() {
    let line = format!("node=web1 type=CWD msg={STAMP}: cwd=\"/\"\r\n");
    assert!(matches!(unwrap(line.as_bytes(), &Clock::default()), Unwrapped::Line(_)));
    assert_eq!(assumptions(&[line]), "");
}

#[test]
fn prefixes_with_a_host_name_it() {
    for prefix in [
        "Feb 19 21:25:11 web1 audispd: ",
        "Feb  9 21:25:11 web1 audisp-syslog[812]: ",
        "Feb 19 21:25:11 web1 tag_audit_log ",
        "Feb 19 21:25:11 web1 ",
        "Feb 19 2025 21:25:11 web1 audit: ",
        "févr. 19 21:25:11.250000 web1 audit[1]: ",
        "<13>Feb 19 21:25:11 web1 local6.info audit: ",
        "2025-02-19T21:25:11.250123+01:00 web1 audisp-syslog: ",
        "2025-02-19 21:25:11 web1 auditd: ",
        "<14>1 2025-02-19T21:25:11.25Z web1 audispd 812 - - \u{feff}",
        r#"<14>1 - web1 audispd - ID7 [a@1 x="\"] y"][b@1] "#,
        "Wed 2025-02-19 21:25:11 CET web1 audisp-syslog[812]: ",
        "1740000311.250000 web1 audisp-syslog[812]: ",
        "[   12.345678] web1 audisp-syslog[812]: ",
        "messages.1:17:Feb 19 21:25:11 web1 audispd: ",
        "Feb 19 21:25:11 relay audispd: node=web1 ",
    ] {
        assert_eq!(
            shown(format!("{prefix}type=CWD msg={STAMP}: cwd=\"/\"\n")),
            ["web1: CWD cwd=\"/\""],
            "{prefix}"
        );
    }
}

#[test]
fn prefixes_without_a_host_name_none() {
    for prefix in [
        "\u{feff}",
        " \t ",
        "audit: ",
        "[   12.345678] audit: ",
        "[12.345678] ",
        "[   12.345678][  T123] audit: ",
        "[Wed Feb 19 21:25:11 2025] audit: ",
        "<5>[   12.345678] audit: ",
        "kern  :notice: [   12.345678] audit: ",
        "5,981,12345678,-;audit: ",
        "2025-02-19T21:25:11,250000+00:00 audit: ",
        "Feb 19 21:25:11 kernel: audit: ",
        "<14>1 - - kernel - - - audit: ",
        "/var/log/audit/audit.log.2:",
        "audit.log:41:",
        "    41\t",
    ] {
        assert_eq!(shown(format!("{prefix}type=1307 {STAMP}: cwd=\"/\"\n")), ["CWD cwd=\"/\""], "{prefix}");
    }
}

#[test]
fn a_record_inside_another_programs_message_is_not_believed() {
    for prefix in [
        "Feb 19 21:25:11 web1 sshd[7]: Invalid user ",
        "Feb 19 21:25:11 web1 sudo: mallory : COMMAND=/bin/echo ",
        "[   12.345678] usb 1-1: Product: ",
        "203.0.113.9 - - [19/Feb/2025:21:25:11 +0000] \"GET /",
        "$ echo ",
        "# ",
    ] {
        assert!(is_unparsed(format!("{prefix}type=CWD msg={STAMP}: cwd=\"/\"\n")), "{prefix}");
    }
}

#[test]
fn separators_are_filler_and_prompts_are_not() {
    for line in
        ["", " \r\n", "----\n", "--\n", "time->Wed Feb 19 21:25:11 2025\n", "-- Boot 0f3a --\n", "\0\0\0"]
    {
        assert_eq!(unwrap(line.as_bytes(), &Clock::default()), Unwrapped::Filler, "{line}");
    }
    for line in
        ["root@web1:~# ausearch -k proc\n", "Audit log of web1\n", "-- my notes --\n", "[root@web1 ~]# \n"]
    {
        assert!(is_unparsed(line), "{line}");
    }
}

#[test]
fn numbered_types_get_their_names() {
    for (kind, name) in [("UNKNOWN[1323]", "MMAP"), ("1323", "MMAP"), ("4321", "UNKNOWN[4321]")] {
        let lines = shown(format!("type={kind} msg={STAMP}: fd=3\n"));
        assert_eq!(lines, [format!("{name} fd=3")]);
    }
}

#[test]
fn additions_are_found_whatever_became_of_their_separator() {
    for (kind, body, additions) in [
        ("SYSCALL", "pid=1 key=(null)", r#"ARCH=x86_64 SYSCALL=read AUID="dana""#),
        ("SYSCALL", "comm=\"UID=x\" key=612062", r#"ARCH=x86_64 UID="root""#),
        ("PATH", "name=\"a\" cap_frootid=0", r#"OUID="root" OGID="root""#),
        ("LOGIN", "pid=1 res=1", r#"UID="root" OLD-AUID="unset""#),
        ("USER_AUTH", "pid=1 msg='op=x UID=\"forged\" res=failed'", r#"UID="root""#),
        ("SOCKADDR", "saddr=01002F61", "SADDR={ saddr_fam=local path=/a }"),
    ] {
        for separator in ["\x1d", "#035", "\\035", "^]", " ", ""] {
            let line = format!("type={kind} msg={STAMP}: {body}{separator}{additions}\n");
            assert_eq!(shown(&line), [format!("{kind} {body} | {additions}")], "{line}");
        }
    }
}

#[test]
fn hostile_text_is_never_taken_for_additions() {
    for body in [r#"argc=2 a0="env" a1="UID=0""#, r#"pid=1 msg='op=x UID="root"'"#] {
        assert_eq!(shown(format!("type=X msg={STAMP}: {body}\n")), [format!("X {body}")]);
    }
}
