//! The templates of this host.

mod text;

pub use text::Text;
