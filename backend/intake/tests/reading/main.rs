//! Files in, records out. The Python tests cover archives written by other tools, and whole imports.

mod compression;
mod documents;
mod lines;
mod mutations;
mod sealing;
mod support;
