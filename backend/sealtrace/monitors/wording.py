def owner_of(uid: int, name: str | None) -> str:
    """The uid is always there: it is the kernel's word, and a name only the host's."""
    return f"{name} (uid {uid})" if name else f"uid {uid}"
