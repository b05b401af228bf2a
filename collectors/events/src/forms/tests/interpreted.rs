use super::*;
use crate::forms::body::hex;

fn printed(kind: &str, text: &str) -> String {
    format!("type={kind} msg=audit(02/19/25 21:25:11.250:311) : {text} \n")
}

#[track_caller]
fn check(kind: &str, text: &str, logged: &str) {
    assert_eq!(shown(printed(kind, text)), [format!("{kind} {logged}")]);
}

fn in_hex(text: &str) -> String {
    String::from_utf8(hex(text.as_bytes())).unwrap()
}

#[test]
fn a_call_gets_its_numbers_back() {
    check(
        "SYSCALL",
        "arch=x86_64 syscall=openat success=no exit=EACCES(Permission denied) a0=AT_FDCWD a1=0x55d0 \
         a2=O_WRONLY|O_CREAT|O_CLOEXEC a3=0x1b6 items=1 pid=7 auid=unset uid=dana gid=unknown(1500) euid=root \
         ses=unset comm=sh exe=/usr/bin/dash key=a key=b",
        "arch=c000003e syscall=257 success=no exit=-13 a0=ffffff9c a1=55d0 a2=80041 a3=1b6 items=1 pid=7 \
         auid=4294967295 gid=1500 euid=0 ses=4294967295 comm=\"sh\" exe=\"/usr/bin/dash\" key=610162 \
         | AUID=\"unset\" UID=\"dana\" EUID=\"root\"",
    );
}

#[test]
fn arguments_are_read_by_what_their_call_takes() {
    for (text, logged) in [
        ("socket a0=inet6 a1=SOCK_DGRAM a2=udp", "41 a0=a a1=2 a2=11"),
        ("chmod a1=suid,0755", "90 a1=9ed"),
        ("mknod a1=character,666", "133 a1=21b6"),
        ("kill a1=SIGKILL", "62 a1=9"),
        ("fcntl a1=F_DUPFD_CLOEXEC a2=0xa", "72 a1=406 a2=a"),
        ("fcntl a1=unknown-fcntl-command(36)", "72 a1=24"),
        ("clone a0=CLONE_VM|CLONE_THREAD|SIGCHLD", "56 a0=10111"),
        ("fchownat a0=AT_FDCWD a2=root", "260 a0=ffffff9c a2=0"),
        ("setresuid a0=unset a1=unknown(1000) a2=SIGHUP", "117 a0=ffffffff a1=3e8 | A2=\"SIGHUP\""),
        ("exit_group a0=UNKNOWN", "231 | A0=\"UNKNOWN\""),
        ("unknown-syscall(999) a0=0x1", "999 a0=1"),
    ] {
        check("SYSCALL", &format!("arch=x86_64 syscall={text}"), &format!("arch=c000003e syscall={logged}"));
    }
    check("SYSCALL", "arch=i386 syscall=socketcall(connect) a0=connect", "arch=40000003 syscall=102 a0=3");
}

#[test]
fn a_name_cannot_pose_as_the_fields_after_it() {
    let tail = "inode=9 dev=fe:01 mode=dir,sticky,777 nametype=NORMAL cap_fp=chown,kill";
    let logged = "inode=9 dev=fe:01 mode=041777 nametype=NORMAL cap_fp=0000000000000021";
    for name in ["a b ", "x inode=1 dev=00:00 mode=file,644 nametype=DELETE", "x nametype=DELETE inode=1"] {
        check(
            "PATH",
            &format!("item=0 name={name} {tail}"),
            &format!("item=0 name={} {logged}", in_hex(name)),
        );
    }
    check(
        "PATH",
        "name=x inode=1 nametype=UNKNOWN",
        &format!("name={} nametype=UNKNOWN", in_hex("x inode=1")),
    );
    check("PATH", "name=a\\012b nametype=UNKNOWN", "name=610A62 nametype=UNKNOWN");
    check("PATH", "name=(null) nametype=PARENT", "name=(null) nametype=PARENT");
    check("CWD", " cwd=/a uid=root", &format!("cwd={}", in_hex("/a uid=root")));
    check(
        "SYSCALL",
        "comm=a exe=/bin/ls exe=/tmp/x key=y/z key=(null)",
        &format!("comm={} exe={} key=(null)", in_hex("a exe=/bin/ls"), in_hex("/tmp/x key=y/z")),
    );
}

#[test]
fn program_arguments_end_only_at_the_next() {
    let last = in_hex("x a0=y a3=z");
    check("EXECVE", "argc=3 a0=sh a1= a2=x a0=y a3=z", &format!("argc=3 a0=\"sh\" a1=\"\" a2={last}"));
    check("EXECVE", " a1[1]=cd a1[2]=e a2_len=2 a2[0]=f", "a1[1]=\"cd\" a1[2]=\"e\" a2_len=2 a2[0]=\"f\"");
    check("EXECVE", "argc=3 a0=grep a2=f", "argc=3 a0=\"grep\" a2=\"f\"");
    assert!(assumptions(&[printed("EXECVE", "argc=2 a0=a a1=b a1=c")]).contains("border"));
}

#[test]
fn addresses_are_packed_again() {
    for (text, address) in [
        ("{ saddr_fam=inet laddr=192.0.2.1 lport=80 }", "02000050C00002010000000000000000"),
        ("inet host:192.0.2.1 serv:80", "02000050C00002010000000000000000"),
        ("{ fam=inet6 laddr=::1 lport=22 }", "0A000016000000000000000000000000000000000000000100000000"),
        ("{ saddr_fam=local path=/a } }", "01002F61207D00"),
        ("{ saddr_fam=local path=ab }", "0100006162"),
        ("{ saddr_fam=netlink nlnk-fam=16 nlnk-pid=1 }", "100000000100000000000000"),
        ("{ saddr_fam=packet (unsupported) }", "1100"),
    ] {
        check("SOCKADDR", &format!("saddr={text}"), &format!("saddr={address} | SADDR={text}"));
    }
}

#[test]
fn messages_and_prose_keep_their_shape() {
    check(
        "USER_CMD",
        "pid=7 msg='cwd=/ cmd=ls terminal=x exe=/usr/bin/sudo terminal=pts/0 res=success'",
        &format!(
            "pid=7 msg='cwd=\"/\" cmd={} exe=\"/usr/bin/sudo\" terminal=pts/0 res=success'",
            in_hex("ls terminal=x")
        ),
    );
    check(
        "USER_LOGIN",
        "pid=7 msg='op=login acct=a res=success exe=/usr/sbin/sshd res=failed'",
        &format!("pid=7 msg='op=login acct={} exe=\"/usr/sbin/sshd\" res=failed'", in_hex("a res=success")),
    );
    check(
        "AVC",
        "avc:  denied  { read } for  pid=7 comm=cat name=a b dev=\"sda1\" ino=2",
        "avc:  denied  { read } for  pid=7 comm=\"cat\" name=612062 dev=\"sda1\" ino=2",
    );
    check("USER", "uid=unknown(7) msg='uid=dana UID=root'", "uid=7 msg='uid=dana UID=root'");
    check("AVC", "info=same as current profile=x", "info=\"same as current\" profile=\"x\"");
    check("CONFIG_CHANGE", "op=add_rule key=(null) list=exit res=yes", "op=add_rule key=(null) list=4 res=1");
    check("TTY", r#"comm=bash data="l\"s",<backspace>,<ret>"#, "comm=\"bash\" data=6C22737F0D");
    check("PROCTITLE", "proctitle=ls -l", "proctitle=6C73002D6C");
}

#[test]
fn a_cut_name_is_left_out() {
    assert_eq!(shown("type=PATH msg=audit(02/19/25 21:25:11.250:311) : item=0 name=/my "), ["PATH item=0"]);
}

#[test]
fn interpreted_values_are_noticed_behind_a_plain_stamp() {
    let line = format!("type=SYSCALL msg={STAMP}: arch=x86_64 syscall=read a0=0x3\n");
    assert_eq!(shown(line), ["SYSCALL arch=c000003e syscall=0 a0=3"]);
}
