mod accepting;
mod fixture;
mod holes;
mod reading;
mod staging;
mod tampering;
mod torn;
