//! What a template file may ask for. The kernel's tables are sized by these.

pub const MOST_FILE_BYTES: usize = 4 << 20;
pub const MOST_TEMPLATES: usize = 256;
pub const MOST_TEMPLATES_OF_A_PROGRAM: usize = 32;
/// In one template, with its wait.
pub const MOST_STEPS: usize = 512;
pub const MOST_STEPS_IN_ALL: usize = 16_384;
/// Distinct numbers, over all the templates of a program.
pub const MOST_DESCRIPTORS_OF_A_PROGRAM: usize = 64;
/// Of a program's or an object's path.
pub const MOST_NAME_BYTES: usize = 255;
/// The kernel keeps no more of a thread's name.
pub const MOST_THREAD_NAME_BYTES: usize = 15;
/// A definition is sealed as one record, which must not count as an oversized line.
pub const MOST_DEFINITION_BYTES: usize = 256 << 10;
/// In nanoseconds. An instance's events are held back, unsealed, for this long.
pub const LONGEST_DURATION: u64 = 1_000_000_000;
/// In nanoseconds: a day.
pub const LONGEST_INTERVAL: u64 = 86_400_000_000_000;

/// What the kernel's tables take for a template without its steps, and for each step.
pub const TEMPLATE_BYTES: usize = 56;
pub const STEP_BYTES: usize = 32;
