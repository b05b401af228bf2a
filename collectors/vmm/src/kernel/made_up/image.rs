//! The made-up kernel's symbol table and types.

use std::collections::BTreeMap;

use super::{CONSTANTS, Guest, Layout, TEXT, offset};

const TYPES_AT: u64 = 0x3000;

/// The forms that the symbol table has had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbols {
    Linux5_10,
    Linux6_2,
    Linux6_4,
    Linux6_15,
    Linux7_0,
}

impl Symbols {
    pub const ALL: [Self; 5] =
        [Self::Linux5_10, Self::Linux6_2, Self::Linux6_4, Self::Linux6_15, Self::Linux7_0];

    fn has_absolute_symbols(self) -> bool {
        !matches!(self, Self::Linux6_15 | Self::Linux7_0)
    }
}

impl Guest {
    pub(super) fn write_constants(&mut self, form: Symbols) {
        let types = types();
        let current_task = if form.has_absolute_symbols() { 0x40 } else { TEXT + CONSTANTS + 0x5000 };
        self.things.insert("cpu", self.things["current"].wrapping_sub(current_task));
        let variables = ["init_task", "init_uts_ns", "tk_fast_mono", "vmcoreinfo_data"];
        let mut symbols: Vec<_> = [
            ("current_task", current_task),
            ("_text", TEXT),
            ("_stext", TEXT),
            ("__start_BTF", TEXT + TYPES_AT),
            ("__stop_BTF", TEXT + TYPES_AT + types.len() as u64),
            ("init_top_pgt", TEXT + CONSTANTS),
            ("init_stack", TEXT + CONSTANTS + 0x6000),
            ("__end_init_task", TEXT + CONSTANTS + 0x6100),
        ]
        .into_iter()
        .chain(variables.map(|name| (name, self.things[name])))
        .map(|(name, address)| (address, format!("D{name}")))
        .chain((1..300).map(|number| (TEXT + number * 8, format!("tf{number}"))))
        .chain([(TEXT + 0x1000, format!("T{}", "long".repeat(50))), (TEXT + 0x1008, "Tf7".into())])
        .collect();
        symbols.sort();
        self.write(TEXT, &kallsyms(&symbols, form));
        self.write(TEXT + TYPES_AT, &types);
    }
}

fn kallsyms(symbols: &[(u64, String)], form: Symbols) -> Vec<u8> {
    let (mut names, mut markers) = (Vec::new(), Vec::new());
    for (position, (_, name)) in symbols.iter().enumerate() {
        if position % 256 == 0 {
            markers.extend((names.len() as u32).to_le_bytes());
        }
        let codes = name.replace("init", "\x01").into_bytes();
        match codes.len() {
            length @ ..0x80 => names.push(length as u8),
            length => names.extend([length as u8 | 0x80, (length >> 7) as u8]),
        }
        names.extend(codes);
    }
    let (mut tokens, mut index) = (Vec::new(), Vec::new());
    for code in 0..=u8::MAX {
        index.extend((tokens.len() as u16).to_le_bytes());
        tokens.extend(if code.is_ascii_graphic() { vec![code, 0] } else { b"init\0".into() });
    }
    let (count, base) = ((symbols.len() as u32).to_le_bytes(), TEXT.to_le_bytes());
    let sequence = vec![1; symbols.len() * 3];
    let offsets = |at: usize| -> Vec<u8> {
        let offsets = (0..).zip(symbols).map(|(position, &(address, _))| match form {
            Symbols::Linux7_0 => address.wrapping_sub(TEXT + at as u64 + position * 4),
            Symbols::Linux6_15 => address - TEXT,
            _ if address < TEXT => address,
            _ => (TEXT - 1).wrapping_sub(address),
        });
        offsets.flat_map(|offset| (offset as u32).to_le_bytes()).collect()
    };
    let join = |parts: &[&[u8]]| {
        parts.iter().fold(Vec::new(), |mut all, part| {
            all.resize(all.len().next_multiple_of(if form == Symbols::Linux7_0 { 4 } else { 8 }), 0);
            all.extend(*part);
            all
        })
    };
    let start = join(&[&count, &names, &markers, &tokens, &index]);
    match form {
        Symbols::Linux5_10 => join(&[&offsets(0), &base, &start]),
        Symbols::Linux6_2 => {
            join(&[&offsets(0), &base, &count, &names, &markers, &sequence, &tokens, &index])
        }
        Symbols::Linux6_4 | Symbols::Linux6_15 => join(&[&start, &offsets(0), &base, &sequence]),
        Symbols::Linux7_0 => join(&[&start, &offsets(start.len()), &sequence]),
    }
}

/// Each name before a dot becomes an inner structure, behind a `const`.
fn types() -> Vec<u8> {
    const STRUCT: u32 = 4 << 24;
    const CONST: u32 = 10 << 24;
    let (mut words, mut strings, mut last_id) = (Vec::<u32>::new(), vec![0], 0);
    let mut name = |text: &str| {
        strings.extend(text.bytes().chain([0]));
        (strings.len() - text.len() - 1) as u32
    };
    let mut structures = BTreeMap::<_, Vec<u32>>::new();
    for (structure, names) in Layout::FIELDS {
        let field = names.split('|').next().unwrap_or(names);
        let (mut parts, mut inner) = (field.split('.'), 0);
        let first = name(parts.next().unwrap_or(field));
        for part in parts.rev() {
            words.extend([0, STRUCT | 1, 0, name(part), inner, 0, 0, CONST, last_id + 1]);
            last_id += 2;
            inner = last_id;
        }
        structures.entry(structure).or_default().extend([first, inner, offset(structure, field) as u32 * 8]);
    }
    for (structure, members) in structures {
        words.extend([name(structure), STRUCT | (members.len() / 3) as u32, 0].into_iter().chain(members));
    }
    let size = words.len() as u32 * 4;
    let header = [0x1_eb9f, 24, 0, size, size, strings.len() as u32];
    header.into_iter().chain(words).flat_map(u32::to_le_bytes).chain(strings).collect()
}
