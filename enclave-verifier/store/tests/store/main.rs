mod accepting;
mod fixture;
mod reading;
mod staging;
mod tampering;
mod torn;
