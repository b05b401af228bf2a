//! Python bindings. Private to Sealtrace: its interface may change in any release.
