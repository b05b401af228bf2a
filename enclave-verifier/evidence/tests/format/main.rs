mod merkle;
mod payloads;
mod protocol;
mod vectors;
