//! Seals received files into an import log. Private to Sealtrace: its interface may change in any release.
