//! Append-only segment files of sealed blocks. Private to Sealtrace: its interface may change in any release.
