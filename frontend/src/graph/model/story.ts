/** A trace as the page tells it: steps, which may stand for several nodes, and links between them. */
import type { Direction, Graph, GraphEdge, GraphNode } from "../../api/types";
import { greatest, groupBy } from "./collections";
import { findForkedStubs, findPlainPipes } from "./compaction";

export interface Step {
  id: string;
  node: GraphNode;
  /** The forked copy of the parent that became this process by an exec. */
  absorbed: GraphNode[];
  score: number;
  /** The next step on the best path to the start. Following it never loops. */
  via: Step | null;
}

/** Every edge between two steps. It points the way that the trace crossed it. */
export interface Link {
  id: string;
  source: Step;
  target: Step;
  edges: GraphEdge[];
  /** Edges that run the other way, such as the request before a download. */
  returning: GraphEdge[];
  pipes: GraphNode[];
}

export interface Story {
  nodes: Map<string, GraphNode>;
  steps: Step[];
  links: Link[];
  /** The step that stands for each node. A pipe that became a link has none. */
  stepOf: Map<string, Step>;
}

export function tell(graph: Graph, direction: Direction, compact: boolean): Story {
  const nodes = new Map(graph.nodes.map((node) => [node.id, node]));
  const stubs = compact ? findForkedStubs(nodes, graph.edges) : new Map<string, string>();
  const pipes = compact ? findPlainPipes(nodes, graph.edges, stubs) : new Map<string, never>();

  const stepOf = new Map<string, Step>();
  const steps = graph.nodes
    .filter((node) => !stubs.has(node.id) && !pipes.has(node.id))
    .map((node): Step => ({ id: node.id, node, absorbed: [], score: node.score, via: null }));
  for (const step of steps) stepOf.set(step.id, step);
  for (const node of graph.nodes) {
    const step = stepOf.get(stubs.get(node.id) ?? "");
    if (!step) continue;
    step.absorbed.push(node);
    step.score = greatest(step.absorbed, (stub) => stub.score, step.score);
    stepOf.set(node.id, step);
  }
  connectPaths(graph.nodes, stepOf);

  const links = new Map<string, Link>();
  for (const edge of graph.edges) {
    const pipeId = pipes.has(edge.source) ? edge.source : edge.target;
    const ends = pipes.get(pipeId) ?? edge;
    const [source, target] = [stepOf.get(ends.source), stepOf.get(ends.target)];
    if (!source || !target || source === target) continue;
    const link = linkBetween(links, source, target);
    (link.source === source ? link.edges : link.returning).push(edge);
    const pipe = pipes.has(pipeId) ? nodes.get(pipeId) : undefined;
    if (pipe && !link.pipes.includes(pipe)) link.pipes.push(pipe);
  }
  return {
    nodes,
    steps,
    stepOf,
    links: [...links.values()].map((link) => orient(link, direction)),
  };
}

/** Walks outward from the start, so each step takes the path of its nearest node. */
function connectPaths(nodes: GraphNode[], stepOf: Map<string, Step>): void {
  const leadingTo = groupBy(nodes, (node) => (node.start ? null : (node.via ?? null)));
  const queue = (leadingTo.get(null) ?? []).map((node) => ({ node, from: null as Step | null }));
  const reached = new Set<Step>();
  for (const { node, from } of queue) {
    const step = stepOf.get(node.id);
    if (step && !reached.has(step)) {
      reached.add(step);
      step.via = step.node.start ? null : from;
    }
    for (const next of leadingTo.get(node.id) ?? []) queue.push({ node: next, from: step ?? from });
  }
}

export function linkId(one: Step, other: Step): string {
  return [one.id, other.id].sort().join("-");
}

function linkBetween(links: Map<string, Link>, source: Step, target: Step): Link {
  const id = linkId(source, target);
  const link = links.get(id) ?? { id, source, target, edges: [], returning: [], pipes: [] };
  links.set(id, link);
  return link;
}

function orient(link: Link, direction: Direction): Link {
  const { source, target, edges, returning } = link;
  const crossedInReverse = direction === "backward" ? target.via === source : source.via === target;
  if (!crossedInReverse || returning.length === 0) return link;
  return { ...link, source: target, target: source, edges: returning, returning: edges };
}

/** The step itself, then each one up to the start. */
export function pathToStart(step: Step): Step[] {
  const path = [];
  for (let at: Step | null = step; at; at = at.via) path.push(at);
  return path;
}

export function isOnBestPath({ source, target }: Link): boolean {
  return source.via === target || target.via === source;
}
