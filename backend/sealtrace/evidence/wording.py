"""Times, counts and block numbers as findings write them."""

from sealtrace.evidence.schemas import BlockSpan

_MAX_LISTED_SPANS = 8


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def name_blocks(*spans: BlockSpan) -> str:
    """Such as `block 3`, or `blocks 0-2, 4-9`."""
    parts = [
        str(span["first"]) if span["first"] == span["last"] else f"{span['first']}-{span['last']}"
        for span in spans[:_MAX_LISTED_SPANS]
    ]
    if len(spans) > _MAX_LISTED_SPANS:
        parts.append("and more")
    single = len(spans) == 1 and spans[0]["first"] == spans[0]["last"]
    return f"{'block' if single else 'blocks'} {', '.join(parts)}"
