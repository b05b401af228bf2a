mod files;
mod histories;
mod logs;
mod reducing;
