//! Learns, matches and expands templates; no I/O. Private to Sealtrace: its interface may change in any release.
