//! Turns a specification into the tables that the eBPF programs read.

use foldhash::HashMap;
use sealtrace_monitor_client::{Fields, Id, Network, Object, Ops, Processes, Rule, Scope, Spec};

use super::error::{Error, Result};
use super::hooks::Needs;
use super::layout::{FILE_OPS, FileRules, InodeId, Monitor, OPS, SocketRule, Term, term, verdict};
use super::{Inode, Owner};

/// The broker is woken at least once in this many events of a monitor.
const LONGEST_BATCH: u32 = 1024;

/// Whose data a monitor may have, of the processes that it sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataOf {
    All,
    Descendants,
    None,
}

/// The rules on one inode, and their places in the specification.
#[derive(Default)]
pub struct Watched {
    pub rules: FileRules,
    pub places: Vec<usize>,
}

pub struct Compiled {
    /// All but its serial and its time of creation.
    pub monitor: Box<Monitor>,
    pub files: HashMap<InodeId, Watched>,
    pub needs: Needs,
}

/// Takes from `inodes` one for each of the specification's paths.
pub fn compile<'a>(
    owner: &Owner,
    spec: &Spec,
    data_of: DataOf,
    inodes: &mut impl Iterator<Item = &'a Inode>,
) -> Result<Compiled> {
    let mut compiled =
        Compiled { monitor: Box::default(), files: HashMap::default(), needs: Needs::default() };
    let monitor = &mut *compiled.monitor;
    monitor.owner = owner.uid;
    monitor.data_of = data_of as u32;
    let batch = if spec.timeout.is_zero() { 1 } else { (spec.buffer / 4).clamp(1, LONGEST_BATCH) };
    monitor.wake_mask = (1 << batch.ilog2()) - 1;
    // A process that runs in a group past these is hidden.
    for (place, &group) in monitor.groups.iter_mut().zip([&owner.gid].into_iter().chain(&owner.groups)) {
        *place = group;
        monitor.group_count += 1;
    }
    if data_of == DataOf::Descendants {
        root_number(monitor, owner.pid)?;
    }
    add_terms(monitor, &spec.processes, inodes)?;
    for (place, rule) in spec.rules.iter().enumerate() {
        match &rule.object {
            Object::File(_, scope) => {
                compiled.add_file(place, rule, *scope, inodes.next().ok_or(Error::NoFile)?)?;
            }
            Object::Socket(network, ports) => {
                compiled.add_socket(place, rule, *network, [*ports.start(), *ports.end()])?;
            }
            Object::Process => merge_into(&mut compiled.monitor.verdicts, rule.ops, hit(place, rule)),
            _ => return Err(Error::Unknown),
        }
        if !matches!(rule.object, Object::File(_, Scope::Ignore)) && !rule.ops.is_empty() {
            compiled.needs.ops |= rule.ops;
            compiled.needs.is_synchronous |= rule.synchronous;
            if rule.fields.contains(Fields::DATA) {
                compiled.needs.data |= rule.ops;
            }
        }
    }
    Ok(compiled)
}

impl Compiled {
    fn add_file(&mut self, place: usize, rule: &Rule, scope: Scope, inode: &Inode) -> Result<()> {
        let (itself, below) = match scope {
            Scope::Itself => (hit(place, rule), 0),
            Scope::Below if !inode.is_folder => return Err(Error::NoFolder(place)),
            Scope::Below => (0, hit(place, rule)),
            Scope::Tree => (hit(place, rule), if inode.is_folder { hit(place, rule) } else { 0 }),
            Scope::Ignore => (verdict::IGNORE, verdict::IGNORE),
            _ => return Err(Error::Unknown),
        };
        let watched = self.files.entry(inode.id).or_default();
        watched.places.push(place);
        merge_into(&mut watched.rules.itself, rule.ops, itself);
        merge_into(&mut watched.rules.below, rule.ops, below);
        if below & verdict::HIT != 0 {
            self.monitor.has_folders = 1;
            self.needs.has_folders = true;
            merge_into(&mut self.monitor.verdicts[..FILE_OPS], rule.ops, below);
        }
        Ok(())
    }

    fn add_socket(&mut self, place: usize, rule: &Rule, network: Network, ports: [u16; 2]) -> Result<()> {
        let (first, prefix) = network.mapped();
        let monitor = &mut *self.monitor;
        *next(&mut monitor.sockets, &mut monitor.socket_count).ok_or(Error::TooMany("rules"))? = SocketRule {
            network: first.octets(),
            mask: u128::MAX.checked_shl(128 - u32::from(prefix)).unwrap_or(0).to_be_bytes(),
            first_port: ports[0].into(),
            last_port: ports[1].into(),
            ops: rule.ops.bits(),
            verdict: hit(place, rule),
        };
        Ok(())
    }
}

fn hit(place: usize, rule: &Rule) -> u32 {
    let synchronous = if rule.synchronous { verdict::SYNCHRONOUS } else { 0 };
    let reliable = if rule.droppable { 0 } else { verdict::RELIABLE };
    (place as u32) << verdict::RULE_SHIFT | verdict::HIT | synchronous | reliable | rule.fields.bits()
}

/// Where rules are equally deep, one that ignores wins; others merge as they do in the kernel.
fn merge_into(verdicts: &mut [u32], ops: Ops, new: u32) {
    for (_, old) in verdicts.iter_mut().enumerate().filter(|(op, _)| *op < OPS && ops.bits() >> op & 1 == 1) {
        *old = match *old {
            0 => new,
            old if (old | new) & verdict::IGNORE != 0 => verdict::IGNORE,
            old => old | new & 0xffff,
        };
    }
}

fn add_terms<'a>(
    monitor: &mut Monitor,
    processes: &Processes,
    inodes: &mut impl Iterator<Item = &'a Inode>,
) -> Result<()> {
    let offset = |id: &Id| match id {
        Id::Real => 0,
        Id::Effective => 1,
        Id::Saved => 2,
        Id::FileSystem => 3,
    };
    let mut program = InodeId::default();
    let (kind, value) = match processes {
        Processes::All => (term::ALL, 0),
        Processes::User(id, user) => (term::USER + offset(id), *user),
        Processes::Group(id, group) => (term::GROUP + offset(id), *group),
        Processes::Pid(pid) => (term::PID, *pid),
        Processes::DescendantsOf(pid) => (term::DESCENDANT, root_number(monitor, *pid)?),
        Processes::Executable(_) => {
            program = inodes.next().ok_or(Error::NoFile)?.id;
            (term::PROGRAM, 0)
        }
        Processes::And(parts) | Processes::Or(parts) => {
            parts.iter().try_for_each(|part| add_terms(monitor, part, inodes))?;
            (if matches!(processes, Processes::And(_)) { term::AND } else { term::OR }, parts.len() as u32)
        }
        Processes::Not(part) => {
            add_terms(monitor, part, inodes)?;
            (term::NOT, 0)
        }
        _ => return Err(Error::Unknown),
    };
    *next(&mut monitor.terms, &mut monitor.term_count).ok_or(Error::TooMany("terms"))? =
        Term { kind, value, program };
    Ok(())
}

fn root_number(monitor: &mut Monitor, pid: u32) -> Result<u32> {
    if let Some(known) = monitor.roots[..monitor.root_count as usize].iter().position(|&root| root == pid) {
        return Ok(known as u32);
    }
    *next(&mut monitor.roots, &mut monitor.root_count).ok_or(Error::TooManyRoots)? = pid;
    Ok(monitor.root_count - 1)
}

fn next<'a, T>(table: &'a mut [T], used: &mut u32) -> Option<&'a mut T> {
    let free = table.get_mut(*used as usize)?;
    *used += 1;
    Some(free)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inode(number: u64, is_folder: bool) -> Inode {
        Inode { id: InodeId { number, device: 1, generation: 0 }, dentry: 0, is_folder }
    }

    fn compiled(spec: &Spec, inodes: &[Inode]) -> Result<Compiled> {
        let owner = Owner { uid: 1000, gid: 1000, groups: vec![], pid: 7 };
        compile(&owner, spec, DataOf::Descendants, &mut inodes.iter())
    }

    #[test]
    fn terms_are_in_postfix_order_and_share_their_roots() {
        let processes = Processes::Group(Id::Saved, 5)
            & !(Processes::DescendantsOf(9) | Processes::DescendantsOf(7) | Processes::executable("x"));
        let monitor = compiled(&Spec::new(processes), &[inode(3, false)]).unwrap().monitor;
        let terms = &monitor.terms[..monitor.term_count as usize];
        let written: Vec<_> = terms.iter().map(|term| (term.kind, term.value)).collect();
        use term::*;
        let inner = [(DESCENDANT, 1), (DESCENDANT, 0), (PROGRAM, 0), (OR, 3)];
        assert_eq!(written, [&[(GROUP + 2, 5)], &inner[..], &[(NOT, 0), (AND, 2)]].concat());
        assert_eq!((terms[3].program.number, &monitor.roots[..3]), (3, &[7, 9, 0][..]));
    }

    #[test]
    fn rules_on_one_inode_merge_and_ignoring_wins() {
        let spec = Spec::new(Processes::All)
            .rule(Rule::new(Object::File("a".into(), Scope::Ignore), Ops::WRITE))
            .rule(Rule::tree("a", Ops::READ | Ops::WRITE).fields(Fields::PID).droppable())
            .rule(Rule::file("a", Ops::READ).fields(Fields::PATH));
        let folder = inode(3, true);
        let Watched { rules, places } = &compiled(&spec, &[folder; 3]).unwrap().files[&folder.id];
        let first = 1 << verdict::RULE_SHIFT | verdict::HIT | Fields::PID.bits();
        assert_eq!(rules.below[..3], [first, verdict::IGNORE, 0]);
        assert_eq!(rules.itself[..2], [first | verdict::RELIABLE | Fields::PATH.bits(), verdict::IGNORE]);
        assert_eq!(places, &[0, 1, 2]);
    }

    #[test]
    fn what_does_not_fit_is_refused_with_the_reason() {
        let reason = |spec: Spec, inodes| compiled(&spec, inodes).err().unwrap().to_string();
        let below =
            Spec::new(Processes::All).rule(Rule::new(Object::File("a".into(), Scope::Below), Ops::READ));
        let file = [inode(3, false)];
        assert!(reason(below.clone(), &file).contains("no folder"));
        assert!(reason(below, &[]).contains("descriptor"));
        let many = |term: fn(u32) -> Processes| Spec::new(Processes::Or((100..170).map(term).collect()));
        assert!(reason(many(Processes::DescendantsOf), &[]).contains("common ancestor"));
        assert!(reason(many(Processes::Pid), &[]).contains("terms"));
    }
}
