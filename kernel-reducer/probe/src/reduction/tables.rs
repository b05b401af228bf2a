//! Compiles a set of templates into the kernel's tables. `bpf/matcher_tables.h` has the layouts.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::sync::Arc;

use aya::Ebpf;
use aya::maps::{Array, HashMap, MapData, MapError};
use sealtrace_events::reduced::Definition;
use sealtrace_templates::limits::{MOST_STEPS_IN_ALL, STEP_BYTES, TEMPLATE_BYTES};
use sealtrace_templates::matcher::{Automaton, Choice, Member, Program};
use sealtrace_templates::{Name, Outcome, Template, TemplateSet};

use crate::calls::{self, COMPAT_CALLS};
use crate::error::{Error, Result};
use crate::programs::take_map;

const PROGRAM_BYTES: usize = 24;
const MEMBER_BYTES: usize = TEMPLATE_BYTES - PROGRAM_BYTES;
const KEY_BYTES: usize = 256;
/// Sets take turns with so many ranges of name numbers, because a thread may still carry one of an earlier set.
const NAME_RANGES: u32 = 3;
const NAMES_A_RANGE: u32 = MOST_STEPS_IN_ALL as u32 + 1;

/// What the reader needs to know of a loaded set.
pub struct Loaded {
    pub generation: u32,
    /// In the kernel's order.
    pub members: Vec<Known>,
}

pub struct Known {
    pub definition: Arc<Definition>,
    pub calls: u32,
    /// Each with its place among the program's.
    pub descriptors: Vec<(i32, usize)>,
}

pub struct Tables {
    set: Array<MapData, [u32; 4]>,
    programs: Array<MapData, [u8; PROGRAM_BYTES]>,
    members: Array<MapData, [u8; MEMBER_BYTES]>,
    choices: Array<MapData, [u8; STEP_BYTES]>,
    names: HashMap<MapData, [u8; KEY_BYTES], u16>,
    generation: u32,
}

impl Tables {
    pub fn take(ebpf: &mut Ebpf) -> Result<Self> {
        Ok(Self {
            set: take_map(ebpf, "loaded_set")?,
            programs: take_map(ebpf, "set_programs")?,
            members: take_map(ebpf, "set_members")?,
            choices: take_map(ebpf, "set_choices")?,
            names: take_map(ebpf, "set_names")?,
            generation: 0,
        })
    }

    /// From here on nothing matches.
    pub fn withdraw(&mut self) -> Result<()> {
        self.set.set(0, [0; 4], 0).map_err(Error::refused("template tables"))
    }

    /// The earlier set must have been withdrawn.
    pub fn load(&mut self, set: &TemplateSet, merge: bool) -> Result<Loaded> {
        self.generation += 1;
        let members = self.write(set, merge).map_err(Error::refused("template tables"))?;
        Ok(Loaded { generation: self.generation, members })
    }

    fn write(&mut self, set: &TemplateSet, merge: bool) -> std::result::Result<Vec<Known>, MapError> {
        let automaton = Automaton::new(set);
        let (paths, programs): (Vec<_>, Vec<_>) = automaton.programs().unzip();
        let first_name = 1 + self.generation % NAME_RANGES * NAMES_A_RANGE;
        let names = Names::new(first_name as u16, &paths, set);
        for key in self.names.keys().collect::<Vec<_>>() {
            self.names.remove(&key?)?;
        }
        for (name, number) in &names.numbers {
            key(name).map_or(Ok(()), |key| self.names.insert(key, number, 0))?;
        }
        let (mut known, mut first_choice) = (Vec::new(), 0);
        for (index, program) in (0..).zip(&programs) {
            let template = |member: &Member| &set.templates[member.index].template;
            let bindings = descriptors(program.members.iter().map(template));
            self.programs.set(index, program_row(program, first_choice, known.len(), bindings.len()), 0)?;
            for member in &program.members {
                self.members.set(known.len() as u32, member_row(member), 0)?;
                known.push(Known::new(template(member), &bindings));
            }
            let mut further = first_choice + program.levels.len();
            for (mut place, level) in (first_choice..).zip(&program.levels) {
                for (position, choice) in level.iter().enumerate() {
                    let next = if position + 1 < level.len() { further } else { 0 };
                    self.choices.set(place as u32, choice_row(choice, &names, &bindings, next), 0)?;
                    (place, further) = (next, further + usize::from(next != 0));
                }
            }
            first_choice = further;
        }
        // An update is not atomic, so the generation goes last.
        for generation in [0, self.generation] {
            self.set.set(0, [generation, merge.into(), first_name, programs.len() as u32], 0)?;
        }
        Ok(known)
    }
}

impl Known {
    fn new(template: &Template, bindings: &[i32]) -> Self {
        let descriptors =
            descriptors([template]).into_iter().map(|number| (number, binding(bindings, number)));
        Self {
            definition: Arc::new(template.definition()),
            calls: template.calls().len() as u32,
            descriptors: descriptors.collect(),
        }
    }
}

/// In ascending order.
fn descriptors<'a>(templates: impl IntoIterator<Item = &'a Template>) -> Vec<i32> {
    let steps = templates.into_iter().flat_map(|template| &template.steps);
    steps.filter_map(|step| step.descriptor).collect::<BTreeSet<_>>().into_iter().collect()
}

fn binding(bindings: &[i32], descriptor: i32) -> usize {
    bindings.partition_point(|&number| number < descriptor)
}

/// Numbers the programs first, and the peers right after `Socket`, so that a range stands for any socket.
struct Names {
    numbers: foldhash::HashMap<Name, u16>,
    last_socket: u16,
}

impl Names {
    fn new(first: u16, programs: &[&[u8]], set: &TemplateSet) -> Self {
        let steps = set.templates.iter().flat_map(|entry| entry.template.calls());
        let objects: BTreeSet<_> = steps.map(|step| step.object.clone()).collect();
        let mut names = Self { numbers: foldhash::HashMap::default(), last_socket: 0 };
        for name in programs.iter().map(|path| Name::Path(path.to_vec())).chain(objects) {
            let next = first + names.numbers.len() as u16;
            if Name::Socket.allows(&name) {
                names.last_socket = next;
            }
            names.numbers.entry(name).or_insert(next);
        }
        names
    }

    /// The lowest and the highest number that a step with this name allows.
    fn range(&self, name: &Name) -> [u16; 2] {
        let number = self.numbers.get(name).copied().unwrap_or_default();
        [number, if *name == Name::Socket { self.last_socket } else { number }]
    }
}

/// `None` for a name that no object in the kernel has.
fn key(name: &Name) -> Option<[u8; KEY_BYTES]> {
    Some(match name {
        Name::Path(path) => row(&[path]),
        Name::Pipe => row(&[&[0, 1]]),
        Name::Socket => row(&[&[0, 2]]),
        Name::Peer(peer) => {
            let address = match peer.ip() {
                IpAddr::V4(address) => address.to_ipv6_mapped(),
                IpAddr::V6(address) => address,
            };
            row(&[&[0, 3], &peer.port().to_be_bytes(), &address.octets()])
        }
        Name::Unknown => return None,
    })
}

fn program_row(
    program: &Program,
    first_choice: usize,
    first_member: usize,
    bindings: usize,
) -> [u8; PROGRAM_BYTES] {
    let shortest =
        |limit: fn(&Member) -> u64| program.members.iter().map(limit).min().unwrap_or(0).to_ne_bytes();
    let counts = [first_choice, first_member, program.members.len(), bindings].map(|count| count as u16);
    row(&[&shortest(|member| member.duration), &shortest(|member| member.interval), &words(&counts)])
}

fn member_row(member: &Member) -> [u8; MEMBER_BYTES] {
    let thread = member.thread.as_deref().unwrap_or_default();
    row(&[&member.duration.to_ne_bytes(), &member.interval.to_ne_bytes(), thread])
}

fn choice_row(
    Choice { step, templates }: &Choice,
    names: &Names,
    bindings: &[i32],
    next: usize,
) -> [u8; STEP_BYTES] {
    let result = match step.outcome {
        Outcome::Positive => i32::MIN,
        // No transfer moves that much.
        Outcome::Exactly(result) => result.try_into().unwrap_or(i32::MAX),
    };
    let call = |is_compat| calls::indexes(step.call).find(|&index| (index >= COMPAT_CALLS) == is_compat);
    let descriptor = step.descriptor.unwrap_or(-1);
    row(&[
        &templates.to_ne_bytes(),
        &descriptor.to_ne_bytes(),
        &step.size.unwrap_or(u64::MAX).to_ne_bytes(),
        &result.to_ne_bytes(),
        &words(&[false, true].map(|is_compat| call(is_compat).unwrap_or(u16::MAX))),
        &words(&names.range(&step.object)),
        &words(&[next as u16, binding(bindings, descriptor) as u16]),
    ])
}

fn words(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_ne_bytes()).collect()
}

/// Zeros fill it.
fn row<const N: usize>(fields: &[&[u8]]) -> [u8; N] {
    let (mut row, bytes) = ([0; N], fields.concat());
    row[..bytes.len()].copy_from_slice(&bytes);
    row
}
