//! The event model and its parsers. Private to Sealtrace: its interface may change in any release.
