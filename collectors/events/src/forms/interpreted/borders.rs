//! Where unquoted values end. Text may look like further fields, so where a record's layout is known, the
//! fields that follow the text are found from the line's end, which the text cannot reach.

use memchr::{memchr, memchr_iter, memmem};

use crate::forms::body::is_text_key;
use crate::forms::bytes::{find, is_number, rfind, word};

/// The kernel keeps this many bytes of a task's name.
const LONGEST_TASK_NAME: usize = 15;

/// The start of the next word that is a key, and the place of its `=`.
pub fn next_key(text: &[u8]) -> Option<(usize, usize)> {
    memchr_iter(b'=', text).find_map(|equals| {
        let is_key_byte = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
        let start = text[..equals].iter().rposition(|byte| !is_key_byte(byte)).map_or(0, |other| other + 1);
        (start < equals && matches!(text[..start], [] | [.., b' '] | [.., b' ', b'(']))
            .then_some((start, equals))
    })
}

/// How much of `text`, which follows `key=`, is the value.
pub fn value_length(kind: &[u8], key: &[u8], text: &[u8]) -> usize {
    let known = match (kind, key) {
        (b"CWD", b"cwd") | (b"PROCTITLE", b"proctitle") | (b"SOCKADDR", b"saddr") => Some(text.len()),
        (b"TTY" | b"USER_TTY", b"data") => Some(text.len()),
        (b"SYSCALL" | b"URINGOP", b"key") => find(text, " SYSCALL=").or(Some(text.len())),
        (b"PATH", b"name") => path_name(text),
        (b"SYSCALL", b"exe") => executable(text),
        (_, b"comm") => task_name(text),
        (_, b"cwd") => find(text, " cmd="),
        (_, b"cmd") => command(text),
        (_, b"acct") => {
            rfind(text, " exe=").map(|end| text[..end].strip_suffix(b" :").map_or(end, <[u8]>::len))
        }
        (b"AVC", b"name" | b"path") => rfind(text, " dev=").or_else(|| rfind(text, " pid=")).filter(|&end| {
            // AppArmor and SELinux each have kinds of denial with further fields in between.
            !text[..end].contains(&b'"') && find(&text[..end], " comm=").is_none()
        }),
        (b"CONFIG_CHANGE", b"key") => rfind(text, " list="),
        (_, b"exit") if word(text).0.contains(&b'(') => Some(before_next_key(text)),
        (_, b"proto") if text.starts_with(b"undefined protocol") => Some(before_next_key(text)),
        _ => None,
    };
    known.unwrap_or_else(|| match text {
        _ if is_text_key(key) => before_next_key(text),
        [quote @ (b'"' | b'\''), inside @ ..] => memchr(*quote, inside).map_or(text.len(), |close| close + 2),
        _ => word(text).0.len(),
    })
}

fn before_next_key(text: &[u8]) -> usize {
    let first_word = word(text).0.len();
    match next_key(&text[first_word..]) {
        Some((start, _)) => rfind(&text[..first_word + start], " ").unwrap_or(first_word),
        None => text.len(),
    }
}

/// A name is followed by `inode=… dev=…` if the file exists, and then by its type.
fn path_name(text: &[u8]) -> Option<usize> {
    let name_type = rfind(text, " nametype=").max(rfind(text, " objtype="));
    let inode = rfind(&text[..name_type.unwrap_or(text.len())], " inode=").filter(|&at| {
        let (number, rest) = word(&text[at + " inode=".len()..]);
        is_number(number) && rest.starts_with(b"dev=") && word(rest).1.starts_with(b"mode=")
    });
    inode.or(name_type)
}

/// Any process can name itself `x exe=/bin/ls`, while few can make a directory `/x exe=`.
fn task_name(text: &[u8]) -> Option<usize> {
    let within_reach = &text[..text.len().min(4 * LONGEST_TASK_NAME + " exe=".len())];
    let ends = memmem::find_iter(within_reach, " exe=");
    let last = ends.filter(|&end| super::unescape(&text[..end]).len() <= LONGEST_TASK_NAME).last();
    last.filter(|&end| find(&text[..end], " pid=").is_none())
}

fn executable(text: &[u8]) -> Option<usize> {
    let after_path = memchr::memrchr(b'/', text).unwrap_or(0);
    rfind(text, " subj=")
        .or_else(|| find(&text[after_path..], " key=").map(|at| after_path + at))
        .or_else(|| rfind(text, " key="))
}

/// sudo logs `cmd=… [exe=… ]terminal=…`.
fn command(text: &[u8]) -> Option<usize> {
    let terminal = rfind(text, " terminal=")?;
    Some(rfind(&text[..terminal], " ").filter(|&at| text[at..].starts_with(b" exe=/")).unwrap_or(terminal))
}
