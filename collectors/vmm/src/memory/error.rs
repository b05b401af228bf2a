pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// QEMU lacks an option, or this process a permission.
    #[error("{0}")]
    Setup(String),
    /// The guest's kernel lacks something.
    #[error("{0}")]
    Unsupported(String),
    #[error(
        "No x86-64 Linux kernel is running in the guest: let it finish booting, and boot it without \
         rodata=off and without memory encryption."
    )]
    NotBooted,
    #[error("The guest has no memory at {0:#x}.")]
    Absent(u64),
    #[error("The guest's memory cannot be followed: {0}.")]
    Damaged(&'static str),
}

impl Error {
    pub(crate) fn lacking(what: &str, remedy: &str) -> Self {
        Self::Unsupported(format!("The guest's kernel {what}: boot it with a kernel {remedy}."))
    }
}
