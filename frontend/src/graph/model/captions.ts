/** The words on the picture. */
import type { GraphEdge, GraphNode } from "../../api/types";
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
    const pid = node.pid === undefined ? "" : `pid ${node.pid}`;
    const subtitle = node.container ? `in ${node.container}` : pid;
    // The log may name a process only as another's parent.
    return { title: node.label === pid ? "(unknown)" : node.label, subtitle };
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

/** From the surest down. A `mixed` link has both observed and reconstructed calls. */
const CERTAINTIES = ["observed", "mixed", "reconstructed", "inferred"] as const;
export type Certainty = (typeof CERTAINTIES)[number];

function certaintyOfEdges(edges: GraphEdge[]): Certainty {
  const logged = edges.filter((edge) => !edge.inferred);
  if (logged.length === 0) return "inferred";
  if (logged.every((edge) => edge.reconstructed)) return "reconstructed";
  return logged.some((edge) => edge.reconstructed) ? "mixed" : "observed";
}

/** How sure the edges behind a link's label are. A pipe needs both halves, so its weaker one counts. */
export function certainty({ edges, pipes }: Link): Certainty {
  const actions = pipes.length > 0 ? edges.map((edge) => edge.action) : [mainAction(edges)];
  const found = actions.map((action) =>
    certaintyOfEdges(edges.filter((edge) => edge.action === action)),
  );
  return CERTAINTIES.findLast((level) => found.includes(level)) ?? "observed";
}
