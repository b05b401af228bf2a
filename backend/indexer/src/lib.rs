//! Turns evidence into index rows. Private to Sealtrace: its interface may change in any release.
