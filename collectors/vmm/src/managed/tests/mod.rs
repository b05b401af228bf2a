mod cases;
mod guest;
mod histories;
mod server;
