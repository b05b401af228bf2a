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

impl From<postcard::Error> for Error {
    fn from(error: postcard::Error) -> Self {
        Self::Mismatch(format!("its saved state cannot be read: {error}"))
    }
}

pub type Result<T> = std::result::Result<T, Error>;
