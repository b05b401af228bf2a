import { address, type Parameters } from "./address";
import { answer, GET } from "./client";
import type { Graph, GraphNode } from "./types";

export type Sentence = Graph["story"][number];
export type LogGap = Graph["gaps"][number];
export type NodeRole = GraphNode["roles"][number];
export type Mark = GraphNode["detections"][number];

export const getPath = (source: string, target: string, signal: AbortSignal) =>
  answer(GET("/api/v1/path", { params: { query: { source, target } }, signal }));

export const graphExportUrl = (of: "trace" | "diffusion", parameters: Parameters) =>
  address(`/api/v1/${of}/export`, parameters);
