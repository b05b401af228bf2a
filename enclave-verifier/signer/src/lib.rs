//! Signers that seal records into blocks. Private to Sealtrace: its interface may change in any release.
