mod files;
mod histories;
mod holding;
mod honesty;
mod logs;
mod reducing;
