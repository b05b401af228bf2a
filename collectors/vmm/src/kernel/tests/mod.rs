mod discovery;
mod hostile;
mod readers;

use super::made_up::{Guest, Symbols};

fn guest() -> Guest {
    Guest::new(4, Symbols::Linux6_4)
}
