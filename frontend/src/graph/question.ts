/** What the graph page was asked, and how it is being viewed: both live in the URL. */
import type { Direction } from "../api/types";
import { ORIGIN_KINDS, type OriginKind } from "../routing/links";
import { DETAILS, type Detail } from "./model/folding";

export const MODES = ["backward", "forward", "ever", "current"] as const;
export type Mode = (typeof MODES)[number];

export interface Question {
  mode: Mode;
  kind: OriginKind;
  /** Empty until the user has named a starting point. */
  value: string;
  host: string;
}

export function isTrace(mode: Mode): mode is Direction {
  return mode === "backward" || mode === "forward";
}

export function readQuestion(path: string, parameters: URLSearchParams): Question {
  const host = parameters.get("host") ?? "";
  if (path === "/diffusion") {
    const mode = parameters.get("view") === "current" ? "current" : "ever";
    return { mode, kind: "file", value: parameters.get("path") ?? "", host };
  }
  const mode = parameters.get("direction") === "forward" ? "forward" : "backward";
  const kind = ORIGIN_KINDS.find((candidate) => parameters.has(candidate)) ?? "file";
  return { mode, kind, value: parameters.get(kind) ?? "", host };
}

export function guessKind(typed: string): OriginKind {
  if (/^\d+$/.test(typed)) return "pid";
  if (/^[0-9a-f]{16}$/.test(typed)) return "node";
  if (/^[0-9a-f]{16}-\d+$/.test(typed)) return "event";
  if (/^(\d+(\.\d+){3}(:\d+)?|\[[0-9a-f:.]+\](:\d+)?|@.+)$/i.test(typed)) return "socket";
  return "file";
}

export interface View {
  detail: Detail;
  compact: boolean;
  asList: boolean;
  unfolded: string;
  selected: string | null;
}

export function readView(parameters: URLSearchParams, mode: Mode): View {
  return {
    // A diffusion is asked for to find every copy, so none starts out folded.
    detail:
      DETAILS.find((detail) => detail === parameters.get("detail")) ??
      (isTrace(mode) ? "story" : "more"),
    compact: parameters.get("compact") !== "no",
    asList: parameters.get("as") === "list",
    unfolded: parameters.get("unfolded") ?? "",
    selected: parameters.get("selected"),
  };
}
