import type { Direction } from "../../api/types";
import { cells, shortened } from "../../text/display";
import { movesData } from "../model/actions";
import { caption, linkLabel } from "../model/captions";
import type { Picture } from "../model/folding";
import { isOnBestPath } from "../model/story";
import type { LayoutRequest } from "./types";

/** Captions are monospaced, so their widths are known without measuring them. */
const CELL_WIDTH = 0.6;
export const TITLE = { size: 13.5, limit: 26 };
export const SUBTITLE = { size: 11, limit: 20 };
export const EDGE_LABEL = { size: 11, limit: 12 };

export function textWidth(text: string, { size, limit }: typeof TITLE): number {
  return cells(shortened(text, limit)) * size * CELL_WIDTH;
}

export function layoutRequest(picture: Picture, direction: Direction): LayoutRequest {
  const oldestFirst = picture.steps.toSorted((one, other) =>
    one.node.first.localeCompare(other.node.first),
  );
  return {
    anchor: direction === "forward" ? "left" : "right",
    nodes: oldestFirst.map(({ id, node }) => {
      const { title, subtitle } = caption(node);
      return { id, width: Math.max(textWidth(title, TITLE), textWidth(subtitle, SUBTITLE)) };
    }),
    edges: picture.links.map((link) => ({
      id: link.id,
      source: link.source.id,
      target: link.target.id,
      // Best paths outweigh all other edges, so a cycle is never broken along one.
      weight:
        (isOnBestPath(link) ? 2 : link.edges.some(movesData) ? 1 : 0.1) +
        Math.min(link.source.score, link.target.score) / 2,
      labelWidth: textWidth(linkLabel(link), EDGE_LABEL) + 4,
    })),
  };
}
