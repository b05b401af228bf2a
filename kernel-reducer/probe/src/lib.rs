//! The eBPF probe and its loader. Private to Sealtrace: its interface may change in any release.
