//! Block formats, Merkle proofs and their verification. Private to Sealtrace: its interface may change in any release.
