use super::guest;
use crate::kernel::btf::Btf;
use crate::kernel::made_up::{CONSTANTS, DIRECT, Guest, Symbols, TEXT, offset};
use crate::memory::{Error, PAGE, Paging};

fn refusal(guest: &Guest) -> String {
    guest.kernel().err().expect("it is refused").to_string()
}

fn replace(guest: &mut Guest, old: &[u8], new: &[u8]) {
    let at = memchr::memmem::find(&guest.bytes, old).unwrap();
    guest.bytes[at..][..new.len()].copy_from_slice(new);
}

#[test]
fn each_form_of_the_symbol_table_is_read_with_four_levels_and_five() {
    for (form, levels) in Symbols::ALL.into_iter().flat_map(|form| [(form, 4), (form, 5)]) {
        let guest = Guest::new(levels, form);
        let kernel = guest.kernel().unwrap_or_else(|error| panic!("{form:?}: {error}"));
        assert_eq!(kernel.symbol_span("f299"), Some(TEXT + 299 * 8..TEXT + 0x1000));
        assert_eq!(kernel.symbol(&"long".repeat(50)), Some(TEXT + 0x1000));
        assert_eq!(kernel.symbol("f7"), Some(TEXT + 0x1008), "the global one");
        assert_eq!(kernel.view().current_task(guest.things["cpu"]), Ok(guest.task("cat")));
        assert_eq!(kernel.release(), "made?up");
    }
}

#[test]
fn planted_notes_and_tables_are_not_believed() {
    let mut guest = guest();
    let mut forged = guest.bytes[..0x3000].to_vec();
    let name = memchr::memmem::find(&forged, b"tf299").unwrap();
    forged[name + 1] = b'g';
    forged.extend(b"VMCOREINFO\0\0OSRELEASE=6.1.0\nSYMBOL(_stext)=ffffffff81000000\n");
    // In pages of the image that the kernel has given back, and in ordinary ones.
    for address in [TEXT + CONSTANTS + 4 * PAGE, guest.allocate(4 * PAGE, PAGE)] {
        guest.write(address, &forged);
    }
    let kernel = guest.kernel().unwrap();
    assert_eq!((kernel.symbol("f299"), kernel.symbol("g299")), (Some(TEXT + 299 * 8), None));
}

#[test]
fn the_kernels_own_note_must_agree_with_its_symbols() {
    let mut guest = guest();
    replace(&mut guest, b"(_stext)=ffffffff9a", b"(_stext)=ffffffff81");
    assert!(refusal(&guest).contains("contradict its VMCOREINFO"));
}

#[test]
fn what_an_earlier_boot_left_is_no_kernel() {
    let mut guest = guest();
    let (kernel, paging) = (guest.kernel().unwrap(), guest.paging);
    assert!(kernel.is_running(paging));
    let firmware = guest.allocate(2 * PAGE, 2 * PAGE) - DIRECT;
    for paging in
        [Paging { cr4: 0, ..paging }, Paging { cr3: firmware, ..paging }, Paging { cr3: !0, ..paging }]
    {
        guest.paging = paging;
        assert_eq!(guest.kernel().err(), Some(Error::NotBooted));
        assert!(!kernel.is_running(paging));
    }
}

#[test]
fn two_boots_at_one_address_are_told_apart() {
    let mut next = guest();
    next.set(next.things["init_task"], "task_struct", &[("stack_canary", 5 << 40)]);
    assert_ne!(next.kernel().unwrap().boot(), guest().kernel().unwrap().boot());
}

#[test]
fn user_modes_top_table_leads_to_the_kernels() {
    let mut guest = guest();
    let pair = guest.allocate(2 * PAGE, 2 * PAGE);
    let whole = guest.bytes[CONSTANTS as usize..][..PAGE as usize].to_vec();
    guest.write(pair, &whole);
    // With a PCID in the low bits.
    guest.paging.cr3 = pair - DIRECT + PAGE + 0x801;
    assert_eq!(guest.kernel().unwrap().symbol("_text"), Some(TEXT));
}

#[test]
fn an_unsupported_kernel_is_told_what_it_lacks() {
    for (old, new, remedy) in [
        (&b"__start_BTF"[..], &b"__start_ORC"[..], "CONFIG_DEBUG_INFO_BTF=y"),
        (b"_top_pgt", b"_low_pgt", "CONFIG_KALLSYMS_ALL=y"),
        (b"0\x001\x002\0", b"1", "CONFIG_KALLSYMS_ALL=y"),
        (b"\x9f\xeb\x01", b"\x9f\xeb\x02", "unknown form of BTF"),
        (b"d_parent\0", b"d_mother", "no field d_parent in struct dentry"),
    ] {
        let mut guest = guest();
        replace(&mut guest, old, new);
        assert!(refusal(&guest).contains(remedy), "{}", refusal(&guest));
    }
}

#[test]
fn fields_are_found_through_inner_structures() {
    let kernel = guest().kernel().unwrap();
    let deep = "idr.idr_rt.xa_head";
    assert_eq!(kernel.offset("pid_namespace", deep), Some(offset("pid_namespace", deep)));
    assert_eq!(kernel.offset("pid_namespace", "idr.xa_head"), None);
}

#[test]
fn a_structure_that_holds_itself_many_times_is_searched_in_bounded_time() {
    let anonymous = (0..1000).flat_map(|_| [0, 1, 0]);
    let words: Vec<u32> = [1, 4 << 24 | 1000, 0].into_iter().chain(anonymous).collect();
    let size = words.len() as u32 * 4;
    let bytes = [0x1_eb9f, 24, 0, size, size, 3].into_iter().chain(words).flat_map(u32::to_le_bytes);
    assert_eq!(Btf::parse(bytes.chain(*b"\0s\0").collect()).unwrap().offset("s", "field"), None);
}
