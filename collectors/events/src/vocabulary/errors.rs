//! Error numbers, which all the architectures that we know share.

use syscalls::Errno;

/// Above the kernel's own restart codes, which reach audit records though never a program.
const TABLE_END: u32 = 600;

fn known(errno: u32) -> Option<(&'static str, &'static str)> {
    Errno::new(errno.try_into().ok()?).name_and_description()
}

/// `ENOENT` for 2.
pub fn errno_name(errno: u32) -> Option<&'static str> {
    known(errno).map(|(name, _)| name)
}

/// `No such file or directory` for 2.
pub fn errno_description(errno: u32) -> Option<&'static str> {
    known(errno).map(|(_, description)| description)
}

pub fn errno_number(name: &str) -> Option<u32> {
    let name = match name {
        "EWOULDBLOCK" => "EAGAIN",
        "EDEADLOCK" => "EDEADLK",
        "ENOTSUP" => "EOPNOTSUPP",
        name => name,
    };
    (1..TABLE_END).find(|&errno| errno_name(errno) == Some(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_numbers_agree() {
        for (errno, name) in [(2, "ENOENT"), (11, "EAGAIN"), (115, "EINPROGRESS"), (512, "ERESTARTSYS")] {
            assert_eq!((errno_name(errno), errno_number(name)), (Some(name), Some(errno)));
        }
        assert_eq!((errno_name(0), errno_number("EWOULDBLOCK")), (None, Some(11)));
    }
}
