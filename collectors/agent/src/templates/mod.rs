//! Which templates this host reduces with.
//!
//! Root's commands and the server's offers only leave acts in the state folder. The sealing loop seals each in
//! turn and then obeys it, so it makes no difference whether an agent was running at the time.

mod act;
mod command;
mod history;
mod listing;
mod offer;
mod root_acts;
mod text;

pub use act::Act;
pub use command::execute;
pub use history::{History, Watch};
pub use listing::Listing;
pub use offer::{Offer, Rollouts};
pub use root_acts::FOLDER;
pub use text::Text;
