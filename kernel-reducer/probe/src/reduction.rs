//! The user-space half of the kernel's matcher.

use std::collections::VecDeque;

use aya::{Btf, Ebpf};
use sealtrace_templates::TemplateSet;

use crate::decoder::Decoder;
use crate::error::{Error, Result};
use crate::probe::Item;

pub struct Reduction(VecDeque<Item>);

impl Reduction {
    pub fn new(_: &mut Ebpf, _: &Btf) -> Result<Self> {
        Ok(Self(VecDeque::new()))
    }
    pub fn set_templates(&mut self, _: Option<&TemplateSet>, _: bool) -> Result<()> {
        Ok(())
    }
    pub fn sweep(&mut self) -> Result<()> {
        Ok(())
    }
    pub fn stop(&mut self) -> Result<()> {
        Ok(())
    }
    pub fn receive(&mut self, _: &[u8], _: &mut Decoder) -> Result<()> {
        Err(Error::Malformed)
    }
    pub fn push(&mut self, item: Item) {
        self.0.push_back(item);
    }
    pub fn pop(&mut self) -> Option<Item> {
        self.0.pop_front()
    }
    pub fn drained(&mut self) {}
}
