//! The provenance graph builder. Private to Sealtrace: its interface may change in any release.
