//! What the probe captures of a call. `bpf/plans.h` has the same types.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    None,
    Wait,
    Futex,
    Transfer,
    SendTo,
    ReceiveFrom,
    SendMessage,
    ReceiveMessage,
    Plain,
    OpenHow,
    Pair,
    Address,
    Map,
    OldMap,
    Ioctl,
    Fcntl,
    CloseRange,
    Fork,
    Exec,
    Signal,
    Reach,
    ChangeDirectory,
    ChangeRoot,
    SocketCall,
    Exit,
    Bpf,
}

/// What a call does with a name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    None,
    Lookup,
    /// A lookup that does not follow a final symbolic link.
    LookupLink,
    Delete,
    Create,
    /// A rename's new name.
    Replace,
    Open,
    /// A string that is not looked up.
    Text,
}

/// The mask that the kernel's permission check has for a descriptor.
#[derive(Clone, Copy)]
pub enum Use {
    Other = 0,
    Write = 2,
    Read = 4,
}

pub const FOLDABLE: u8 = 1;
/// Its result is a new descriptor.
pub const MAKES: u8 = 2;
/// It takes an array of message headers.
pub const MANY: u8 = 4;

/// The methods take an argument's index. The fields hold that plus one, so that 0 is none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Plan {
    pub kind: Kind,
    pub roles: [Role; 2],
    flags: u8,
    descriptors: [u8; 2],
    uses: [u8; 2],
    names: [u8; 2],
    bases: [u8; 2],
    replaces: u8,
    subject: u8,
}

impl Plan {
    pub fn of(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    pub fn with(self, flags: u8) -> Self {
        Self { flags: self.flags | flags, ..self }
    }

    pub fn descriptor(mut self, argument: u8, used: Use) -> Self {
        let slot = usize::from(self.descriptors[0] != 0);
        (self.descriptors[slot], self.uses[slot]) = (argument + 1, used as u8);
        self
    }

    /// A name that starts from the working directory.
    pub fn name(mut self, argument: u8, role: Role) -> Self {
        let slot = usize::from(self.names[0] != 0);
        (self.names[slot], self.roles[slot]) = (argument + 1, role);
        self
    }

    /// A name that starts from the descriptor in the argument before it.
    pub fn name_at(mut self, argument: u8, role: Role) -> Self {
        self.bases[usize::from(self.names[0] != 0)] = argument;
        self.name(argument, role)
    }

    /// It opens a file without being given a name.
    pub fn opens(self) -> Self {
        Self { roles: [Role::Open, Role::None], ..self }
    }

    pub fn replaces(self, argument: u8) -> Self {
        Self { replaces: argument + 1, ..self }
    }

    /// By kind: the pair, the signal or the pid. Otherwise the flags for its names.
    pub fn subject(self, argument: u8) -> Self {
        Self { subject: argument + 1, ..self }
    }

    /// The numbers of the descriptors that are among these arguments.
    pub fn descriptors(self, args: &[u64]) -> impl Iterator<Item = i32> {
        self.descriptors.into_iter().filter_map(|position| Some(argument(args, position)? as i32))
    }

    pub fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    pub fn writes(self) -> bool {
        self.uses.contains(&(Use::Write as u8))
    }

    /// The address of its first or second name.
    pub fn name_in(self, args: &[u64], slot: usize) -> Option<u64> {
        argument(args, self.names[slot])
    }

    pub fn base_in(self, args: &[u64], slot: usize) -> Option<i32> {
        argument(args, self.bases[slot]).map(|number| number as i32)
    }

    pub fn subject_in(self, args: &[u64]) -> Option<u64> {
        argument(args, self.subject)
    }

    pub fn to_bytes(self) -> [u8; 16] {
        let pairs = [
            [self.kind as u8, self.flags],
            self.descriptors,
            self.uses,
            self.names,
            self.bases,
            self.roles.map(|role| role as u8),
            [self.replaces, self.subject],
            [0, 0],
        ];
        std::array::from_fn(|index| pairs[index / 2][index % 2])
    }
}

fn argument(args: &[u64], position: u8) -> Option<u64> {
    args.get(usize::from(position.checked_sub(1)?)).copied()
}
