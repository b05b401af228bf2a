use std::io::ErrorKind::{IsADirectory, NotADirectory, NotFound};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] sealtrace_store::Error),
    #[error(transparent)]
    Manifest(#[from] sealtrace_intake::Error),
    #[error("the index does not match the evidence ({0}); run `sealtrace verify`, then `sealtrace reindex`")]
    Mismatch(String),
    #[error("indexing was stopped")]
    Stopped,
}

impl Error {
    /// Whether the evidence is damaged or gone. Trying again will not help, as it might with a failing disk.
    pub fn is_lost_evidence(&self) -> bool {
        use sealtrace_intake::Error as Intake;
        use sealtrace_store::Error as Store;
        match self {
            Self::Store(store) | Self::Manifest(Intake::Store(store)) => match store {
                Store::Io { source, .. } => matches!(source.kind(), NotFound | IsADirectory | NotADirectory),
                _ => true,
            },
            Self::Manifest(Intake::Damaged(_)) => true,
            _ => false,
        }
    }
}

impl From<postcard::Error> for Error {
    fn from(error: postcard::Error) -> Self {
        Self::Mismatch(format!("its saved state cannot be read: {error}"))
    }
}

pub type Result<T> = std::result::Result<T, Error>;
