mod merkle;
mod payloads;
mod vectors;
