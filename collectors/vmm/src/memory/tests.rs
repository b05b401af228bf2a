use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use super::ram::{Backing, Region};
use super::{Error, PAGE, Ram, Reader, Space};

/// Two pages at 0 and two at 4 GiB, from one file. Each byte is its page's number.
fn with_a_hole() -> (Ram, Arc<File>) {
    let file = Arc::new(tempfile::tempfile().unwrap());
    (0..4).for_each(|page| file.write_all_at(&[page; PAGE as usize], u64::from(page) * PAGE).unwrap());
    let region = |start, offset| Region {
        start,
        length: 2 * PAGE,
        backing: Backing::File { file: file.clone(), offset },
    };
    (Ram::new(vec![region(0, 0), region(1 << 32, 2 * PAGE)]), file)
}

fn pair(ram: &Ram, address: u64) -> Result<[u8; 2], Error> {
    let mut bytes = [0; 2];
    ram.read(address, &mut bytes).map(|()| bytes)
}

#[test]
fn memory_above_the_hole_continues_the_file() {
    let (ram, _) = with_a_hole();
    assert_eq!(pair(&ram, (1 << 32) + PAGE - 1), Ok([2, 3]));
    assert_eq!(pair(&ram, 2 * PAGE - 1), Err(Error::Absent(2 * PAGE)));
    assert_eq!(pair(&ram, u64::MAX), Err(Error::Absent(u64::MAX)));
}

#[test]
fn a_file_that_shrinks_is_only_absent() {
    let (ram, file) = with_a_hole();
    file.set_len(PAGE).unwrap();
    assert_eq!((pair(&ram, 0), pair(&ram, 1 << 32)), (Ok([0, 0]), Err(Error::Absent(1 << 32))));
}

#[test]
fn huge_pages_are_followed_without_their_flag_bits() {
    const TABLE: u64 = 7;
    // Present, user, huge, the attribute bit that a small page has in its address, and no-execute.
    const HUGE: u64 = 1 | 4 | 1 << 7 | 1 << 12 | 1 << 63;
    let mut bytes = vec![0; 3 * PAGE as usize];
    for (at, entry) in [
        (0, PAGE | TABLE),
        (8, HUGE),
        (PAGE, (2 * PAGE) | TABLE),
        (PAGE + 8, 5 << 30 | HUGE),
        (2 * PAGE + 8, 7 << 21 | HUGE),
    ] {
        bytes[at as usize..][..8].copy_from_slice(&entry.to_le_bytes());
    }
    let (ram, space) = (Ram::from_bytes(bytes), Space { root: 0, levels: 4 });
    let reader = Reader::new(&ram, 100);
    assert_eq!(reader.physical(space, 1 << 30 | 0x234_0567), Ok(5 << 30 | 0x234_0567));
    assert_eq!(reader.physical(space, 1 << 21 | 0x2_0567), Ok(7 << 21 | 0x2_0567));
    assert_eq!(reader.physical(space, 1 << 39), Err(Error::Absent(1 << 39)));
}

/// As if this process were a QEMU whose RAM is at `address`.
fn refusal(address: usize) -> String {
    let mut monitor = |command: &str| {
        Ok(match command {
            "info memdev" => "memory backend: pc.ram\r\n  size:  4096\r\n".into(),
            "info mtree -f" => "FlatView #0\r\n AS \"memory\", root: system\r\n  \
                 0000000000000000-0000000000000fff (prio 0, ram): pc.ram KVM\r\n"
                .into(),
            _ => format!("Host virtual address for 0x0 (pc.ram) is {address:#x}\r\n"),
        })
    };
    Ram::of_qemu(std::process::id(), &mut monitor).err().expect("it is refused").to_string()
}

#[test]
fn private_memory_is_refused_with_the_option_to_add() {
    let private = Box::new(0_u8);
    let message = refusal(&raw const *private as usize);
    assert!(message.contains("(pc.ram) is not shared") && message.contains("share=on"), "{message}");
    assert!(refusal(1).contains("one and the same QEMU"));
}
