/** The words on the picture. */
import type { GraphNode } from "../../api/types";
import { mainAction } from "./actions";
import type { Reason } from "./folding";
import type { Link } from "./story";

export interface Caption {
  title: string;
  subtitle: string;
}

export const KIND_NAMES: Record<GraphNode["kind"], string> = {
  process: "Process",
  file: "File",
  socket: "Socket",
  pipe: "Pipe",
};

export const REASON_NAMES: Record<Reason, string> = {
  minor: "Lower-ranked steps",
  library: "Libraries",
  locale: "Locale files",
  system: "System files",
  terminal: "Terminals",
  lookup: "Name lookups",
};

function splitPath(path: string): Caption {
  const slash = path.lastIndexOf("/");
  if (slash < 0 || slash === path.length - 1) return { title: path, subtitle: "" };
  return { title: path.slice(slash + 1), subtitle: path.slice(0, slash + 1) };
}

export function caption(node: GraphNode): Caption {
  if (node.kind === "process") {
    const subtitle = node.pid === undefined ? "" : `pid ${node.pid}`;
    // The log may name a process only as another's parent.
    return { title: node.label === subtitle ? "(unknown)" : node.label, subtitle };
  }
  return splitPath(fullName(node));
}

export function allNames(node: GraphNode): string[] {
  return node.paths?.length ? node.paths : [fullName(node)];
}

export function fullName(node: GraphNode): string {
  if (node.kind === "file") {
    const paths = node.paths ?? [];
    return paths.find((path) => path === node.label) ?? paths.at(-1) ?? node.label;
  }
  if (node.kind === "process") return node.command ?? node.executable ?? node.label;
  return node.remote ?? node.label;
}

export function linkLabel(link: Link): string {
  if (link.pipes.length > 0) return "pipe";
  const action = mainAction(link.edges);
  return action === "fork" && link.target.absorbed.length > 0 ? "spawn" : action;
}

/** How sure a link is: as sure as the surest edge behind its label. */
export function certainty(link: Link): "observed" | "reconstructed" | "inferred" {
  const action = mainAction(link.edges);
  // A pipe needs both of its halves, so there the least sure edge counts.
  const test = link.pipes.length > 0 ? "some" : "every";
  const edges = link.edges.filter((edge) => link.pipes.length > 0 || edge.action === action);
  if (edges[test]((edge) => edge.inferred)) return "inferred";
  return edges[test]((edge) => edge.inferred || edge.reconstructed) ? "reconstructed" : "observed";
}
