"""SQL that reads text as a number, a time or an address."""

from sealtrace.search.query.meaning import HEX_SYNTAX, NUMBER_SYNTAX
from sealtrace.search.query.tree import Scale

DECIMAL = "DECIMAL(38, 9)"
_OCTET = r"(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_IPV4 = rf"(?i)(::ffff:)?{_OCTET}(\.{_OCTET}){{3}}"
_GROUP = "[0-9a-f]{1,4}"
_GROUPS = f"({_GROUP}(:{_GROUP}){{0,6}})?"
_IPV6 = f"(?i){_GROUP}(:{_GROUP}){{7}}|{_GROUPS}::{_GROUPS}"


def on_scale(text: str, scale: Scale) -> str:
    """SQL that reads `text` on a scale, and is NULL if it cannot."""
    match scale:
        case Scale.NUMBER:
            return f"try_cast(regexp_extract({text}, '^{NUMBER_SYNTAX}$') AS {DECIMAL})"
        case Scale.HEX:
            return f"try_cast('0x' || regexp_extract({text}, '^{HEX_SYNTAX}$') AS UBIGINT)"
        case Scale.TIME:
            return f"epoch_ms(try_cast({text} AS TIMESTAMP))"
    return text


def address_key(text: str) -> str:
    """SQL for an address as 32 hex digits. DuckDB's own IP type is a separate download."""

    def joined(items: str, each: str) -> str:
        return f"array_to_string(list_transform({items}, lambda item: {each}), '')"

    def groups(side: int) -> str:
        items = f"string_split(split_part(lower({text}), '::', {side}), ':')"
        return joined(items, "CASE WHEN item = '' THEN '' ELSE lpad(item, 4, '0') END")

    octets = f"string_split(regexp_extract({text}, '[0-9.]+$'), '.')"
    ipv4 = joined(octets, "printf('%02x', try_cast(item AS INTEGER))")
    return (
        f"CASE WHEN regexp_full_match({text}, '{_IPV4}') THEN '{0xFFFF:024x}' || {ipv4}"
        f" WHEN regexp_full_match({text}, '{_IPV6}')"
        f" THEN rpad({groups(1)}, (32 - length({groups(2)}))::INTEGER, '0') || {groups(2)} END"
    )
