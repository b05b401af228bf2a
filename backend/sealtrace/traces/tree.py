"""A graph in the terminal: each node under the one through which it is reached."""

from collections import defaultdict

from sealtrace.console import output
from sealtrace.text import display, printable
from sealtrace.traces.schemas import Edge, Graph, Node

_LONGEST_COMMAND = 100
_MOST_CITED = 3
_STYLES = {"process": "cyan", "file": "green", "socket": "magenta", "pipe": "dim"}

# What a node did to its parent in the tree, and what its parent did to it.
_WORDING = {
    "fork": ("forked from", "forked"),
    "exec": ("was before", "became"),
    "load": ("loaded from", "run as"),
    "read": ("read", "read by"),
    "write": ("written by", "wrote"),
    "map": ("mapped", "mapped"),
    "send": ("sent by", "sent to"),
    "receive": ("received from", "received by"),
    "connect": ("connected by", "connected to"),
    "create": ("created by", "created"),
    "truncate": ("truncated by", "truncated"),
    "link": ("linked by", "linked"),
    "rename": ("renamed by", "renamed"),
    "delete": ("deleted by", "deleted"),
    "chmod": ("mode set by", "set the mode of"),
    "change": ("changed by", "changed"),
    "signal": ("signalled by", "signalled"),
    "inject": ("written into by", "wrote into"),
    "inspect": ("read the memory of", "memory read by"),
    "spread": ("came from", "spread to"),
    "network": ("other end", "other end"),
}


def print_tree(graph: Graph, with_noise: bool) -> None:
    from rich.text import Text

    nodes = {node["id"]: node for node in graph["nodes"]}
    shown = _shown(nodes, with_noise)
    children: defaultdict[str | None, list[Node]] = defaultdict(list)
    for node in graph["nodes"]:
        if node["id"] in shown:
            children[node["via"]].append(node)
    between: defaultdict[frozenset[str], list[Edge]] = defaultdict(list)
    for edge in graph["edges"]:
        between[frozenset((edge["source"], edge["target"]))].append(edge)
    names_hosts = len({node["host"] for node in graph["nodes"]}) > 1

    console = output.console()
    pending = [(node, "", "") for node in reversed(children[None])]
    while pending:
        node, indent, branch = pending.pop()
        edges = between[frozenset((node["id"], node["via"] or ""))]
        time = edges[0]["first"] if edges else node["first"]
        line = Text.assemble(
            (f"{time.replace('T', ' ')}  {indent}{branch}{_relation(node, edges)}", "dim"),
            (display(node["label"]), _STYLES[node["kind"]]),
            _details(node),
            (_flags(node), "bold red"),
            (f" on {display(node['host'])}" if names_hosts else "", "dim"),
        )
        console.print(line, soft_wrap=True)
        indent += {"": "", "├ ": "│ ", "└ ": "  "}[branch]
        for position, child in enumerate(reversed(children[node["id"]])):
            pending.append((child, indent, "├ " if position else "└ "))
    if not nodes:
        output.print_line("Nothing holds this data now.")
    if hidden := len(nodes) - len(shown):
        output.print_line(f"Not listed: {hidden:,} libraries and the like; --noise lists them.")


def print_story(graph: Graph) -> None:
    from rich.text import Text

    kinds = {node["id"]: node["kind"] for node in graph["nodes"]}
    names_hosts = len({sentence["host"] for sentence in graph["story"]}) > 1
    console = output.console()
    for sentence in graph["story"]:
        host = f"{display(sentence['host'])}: " if names_hosts else ""
        line = Text.assemble((f"{sentence['time'].replace('T', ' ')}  {host}", "dim"))
        for part in sentence["parts"]:
            line.append(
                display(part["text"]), _STYLES[kinds[part["node"]]] if "node" in part else ""
            )
        for mark in sentence["detections"]:
            line.append(f" ! {printable(mark['title'])}", "bold red")
        events = sentence["events"]
        cited = events[:_MOST_CITED] + ["…"] * (len(events) > _MOST_CITED)
        line.append(f"  [{' '.join([sentence['certainty'], *cited])}]", "dim")
        console.print(line, soft_wrap=True)
    if not graph["story"]:
        output.print_line("There is nothing to tell: no logged call leads on from here.")
    for node in graph["nodes"]:
        for role in node["roles"]:
            output.print_line(
                f"{role['role']}: {display(node['label'])}. {display(role['reason'])}"
            )
    for gap in graph["gaps"]:
        output.warn(
            f"Gap on {display(gap['host'])}, {gap['first']} to {gap['last']}: {gap['cause']}"
        )


def _flags(node: Node) -> str:
    roles = [f" <{role['role']}>" for role in node["roles"]]
    return "".join(roles + [f" ! {printable(mark['title'])}" for mark in node["detections"]])


def _shown(nodes: dict[str, Node], with_noise: bool) -> set[str]:
    """Noise is listed too where something else is reached through it."""
    shown: set[str] = set()
    for node in nodes.values():
        step = node["id"] if with_noise or not node["noise"] else None
        while step is not None and step not in shown:
            shown.add(step)
            step = nodes[step]["via"]
    return shown


def _relation(node: Node, edges: list[Edge]) -> str:
    words = dict.fromkeys(
        _WORDING[edge["action"]][edge["target"] == node["id"]] + _caveats(edge) for edge in edges
    )
    return f"{', '.join(words)} " if words else ""


def _caveats(edge: Edge) -> str:
    caveats = ["inferred"] * edge["inferred"] + ["reconstructed"] * edge["reconstructed"]
    return f" ({', '.join(caveats)})" if caveats else ""


def _details(node: Node) -> str:
    if node["kind"] == "process":
        command = node.get("command") or ""
        if len(command) > _LONGEST_COMMAND:
            command = command[:_LONGEST_COMMAND] + "…"
        container = f"container {node['container']}" if "container" in node else None
        who = ", ".join(filter(None, [f"pid {node.get('pid')}", node.get("user"), container]))
        return display(f" [{who}] {command}".rstrip())
    others = [path for path in node.get("paths", []) if path != node["label"]]
    also = f" (also {', '.join(map(display, others))})" if others else ""
    return also + (" (gone)" if node["ended"] else "")
