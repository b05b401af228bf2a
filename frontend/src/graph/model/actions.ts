import type { GraphEdge } from "../../api/types";

/** These change a file or prepare a connection, but carry no contents. */
const WITHOUT_DATA = new Set([
  "accept",
  "change",
  "chmod",
  "connect",
  "create",
  "delete",
  "link",
  "rename",
  "signal",
  "truncate",
]);

export function movesData(edge: GraphEdge): boolean {
  return !WITHOUT_DATA.has(edge.action);
}

/** The action that says the most about these edges. */
export function mainAction(edges: GraphEdge[]): string {
  return (edges.find(movesData) ?? edges[0])?.action ?? "";
}
