"""Fingerprints for reading aloud, as `docs/exhibit-format.md` defines them."""


def fingerprint(digest: bytes) -> str:
    """Ten groups of five digits, which need no spelling in any language."""
    groups = (int.from_bytes(digest[start : start + 3]) for start in range(0, 30, 3))
    return " ".join(f"{group % 100_000:05}" for group in groups)
