/** Finds the nodes that are only plumbing, and can be drawn as part of something else. */
import type { GraphEdge, GraphNode } from "../../api/types";
import { groupBy } from "./collections";

type Nodes = Map<string, GraphNode>;

/** What a shell does to a file between fork and exec, to redirect output into it. */
const REDIRECTIONS = new Set(["create", "truncate"]);

/**
 * Maps each forked child that did nothing but exec to the process that it became. A child that
 * first took in data of its own, as a server's does from its client, is part of the story and stays.
 */
export function findForkedStubs(nodes: Nodes, edges: GraphEdge[]): Map<string, string> {
  const incoming = groupBy(edges, (edge) => edge.target);
  const outgoing = groupBy(edges, (edge) => edge.source);
  const stubs = new Map<string, string>();
  for (const node of nodes.values()) {
    if (node.kind !== "process" || node.start) continue;
    const [into, outOf] = [incoming.get(node.id) ?? [], outgoing.get(node.id) ?? []];
    const fork = into.find((edge) => edge.action === "fork");
    const exec = outOf.find((edge) => edge.action === "exec");
    if (!fork || !exec || nodes.get(exec.target)?.pid !== node.pid) continue;

    const laterSources = new Set(incoming.get(exec.target)?.map((edge) => edge.source));
    const laterTargets = new Set(outgoing.get(exec.target)?.map((edge) => edge.target));
    const addsNothing = (other: string, later: Set<string>) =>
      later.has(other) || Boolean(nodes.get(other)?.noise);
    if (
      into.every((edge) => edge === fork || addsNothing(edge.source, laterSources)) &&
      outOf.every(
        (edge) =>
          edge === exec || REDIRECTIONS.has(edge.action) || addsNothing(edge.target, laterTargets),
      )
    ) {
      stubs.set(node.id, exec.target);
    }
  }
  return stubs;
}

/** Maps each pipe with one writer and one other reader to those two. */
export function findPlainPipes(
  nodes: Nodes,
  edges: GraphEdge[],
  stubs: Map<string, string>,
): Map<string, { source: string; target: string }> {
  const incoming = groupBy(edges, (edge) => edge.target);
  const outgoing = groupBy(edges, (edge) => edge.source);
  function onlyProcess(ids: string[] = []): string | undefined {
    const [first, second] = new Set(ids.map((id) => stubs.get(id) ?? id));
    return first && !second && nodes.get(first)?.kind === "process" ? first : undefined;
  }
  const pipes = new Map<string, { source: string; target: string }>();
  for (const node of nodes.values()) {
    if (node.kind !== "pipe" || node.start) continue;
    const source = onlyProcess(incoming.get(node.id)?.map((edge) => edge.source));
    const target = onlyProcess(outgoing.get(node.id)?.map((edge) => edge.target));
    if (source && target && source !== target) pipes.set(node.id, { source, target });
  }
  return pipes;
}
