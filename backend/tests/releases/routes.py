"""Finds what a client of one OpenAPI document would trip over in another."""

from collections.abc import Iterator
from typing import Any

_AT_LEAST = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_AT_MOST = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


def breaks(old: Any, new: Any) -> list[str]:
    return list(_Comparison(old, new).of_routes())


class _Comparison:
    def __init__(self, old: Any, new: Any) -> None:
        self.old, self.new = old, new
        self.entered: set[tuple[int, int, bool]] = set()

    def of_routes(self) -> Iterator[str]:
        for path, methods in self.old["paths"].items():
            for method, old in methods.items():
                route = f"{method.upper()} {path}"
                if new := self.new["paths"].get(path, {}).get(method):
                    yield from self._of_route(route, old, new)
                else:
                    yield f"{route} is gone"

    def _of_route(self, route: str, old: Any, new: Any) -> Iterator[str]:
        if old["operationId"] != new["operationId"]:
            yield f"{route} has another operation id"
        yield from self._of_schema(route, _request(old), _request(new), is_input=True)
        for status, answer in old["responses"].items():
            if not status.startswith("2"):
                continue
            if status not in new["responses"]:
                yield f"{route} no longer answers {status}"
                continue
            before, after = _by_type(answer), _by_type(new["responses"][status])
            yield from self._of_schema(f"{route} {status}", before, after, is_input=False)

    def _of_schema(self, place: str, old: Any, new: Any, is_input: bool) -> Iterator[str]:
        """Each form that one side may send must fit a form that the other side expects."""
        olds, news = _forms(old, self.old), _forms(new, self.new)
        for sent in olds if is_input else news:
            pairs = [(sent, new) for new in news] if is_input else [(old, sent) for old in olds]
            tries = [
                list(self._of_form(place, *pair, is_input))
                for pair in pairs
                if _types_fit(*(pair if is_input else pair[::-1]))
            ]
            verb = "no longer takes" if is_input else "may now be"
            yield from min(tries, key=len, default=[f"{place} {verb} {sent.get('type', 'any')}"])

    def _of_form(self, place: str, old: Any, new: Any, is_input: bool) -> Iterator[str]:
        # A schema may contain itself.
        if (key := (id(old), id(new), is_input)) in self.entered:
            return
        self.entered.add(key)
        if is_input:
            yield from _narrowings(place, old, new)
        else:
            for name in set(old.get("required", [])) - set(new.get("required", [])):
                yield f"{place} may now lack {name}"
        for name, member in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                successor = new["properties"][name]
                yield from self._of_schema(f"{place} {name}", member, successor, is_input)
            elif is_input or name not in old.get("required", []):
                yield f"{place} {name} is gone"
        for part in ("items", "additionalProperties"):
            if isinstance(old.get(part), dict) and isinstance(new.get(part), dict):
                yield from self._of_schema(f"{place}[]", old[part], new[part], is_input)
        self.entered.remove(key)


def _request(operation: Any) -> Any:
    """The parameters and the body, as the members of one object."""
    parts = {f"{it['in']}:{it['name']}": it for it in operation.get("parameters", [])}
    if body := operation.get("requestBody"):
        parts["body"] = body | {"schema": _by_type(body)}
    return {
        "properties": {name: part["schema"] for name, part in parts.items()},
        "required": [name for name, part in parts.items() if part.get("required")],
    }


def _by_type(message: Any) -> Any:
    content = message.get("content", {})
    return {"properties": {kind: media.get("schema", {}) for kind, media in content.items()}}


def _forms(schema: Any, document: Any) -> list[Any]:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return _forms(document["components"]["schemas"][name], document)
    choices = schema.get("anyOf") or schema.get("oneOf")
    return [form for it in choices for form in _forms(it, document)] if choices else [schema]


def _types_fit(sent: Any, expected: Any) -> bool:
    kinds = (sent.get("type"), expected.get("type"))
    return kinds[1] in (None, kinds[0]) or kinds == ("integer", "number")


def _narrowings(place: str, old: Any, new: Any) -> Iterator[str]:
    for name in set(new.get("required", [])) - set(old.get("required", [])):
        yield f"{place} now needs {name}"
    before, after = _values(old), _values(new)
    if after is not None and (before is None or any(it not in after for it in before)):
        yield f"{place} takes fewer values"
    for limit in (*_AT_LEAST, *_AT_MOST):
        wider = min if limit in _AT_LEAST else max
        if limit in new and (limit not in old or wider(old[limit], new[limit]) != new[limit]):
            yield f"{place} has a tighter {limit}"
    for word in ("pattern", "format"):
        if word in new and new[word] != old.get(word):
            yield f"{place} has another {word}"
    if "default" in old and old["default"] != new.get("default"):
        yield f"{place} has another default"


def _values(schema: Any) -> list[Any] | None:
    return [schema["const"]] if "const" in schema else schema.get("enum")
