import { memo, type MouseEvent } from "react";
import { EDGE_LABEL, textWidth } from "../layout/request";
import { pathOf } from "../layout/routing";
import { LABEL_HEIGHT, type Point, type Route } from "../layout/types";
import { movesData } from "../model/actions";
import { certainty, linkLabel, type Certainty } from "../model/captions";
import type { Link } from "../model/story";

interface Props {
  link: Link;
  route: Route;
  lit: boolean;
  onSelect: (id: string) => void;
}

function arrowhead(tip: Point | undefined, behind: Point | undefined): string {
  if (!tip || !behind) return "";
  const length = behind.x < tip.x ? -7 : 7;
  return `M${tip.x - length / 7} ${tip.y}l${length} -3.6v7.2Z`;
}

function selecting({ link, onSelect }: Props) {
  return (event: MouseEvent) => {
    event.stopPropagation();
    onSelect(link.id);
  };
}

/** Beads stand for reconstructed calls, and the line through them for observed ones. */
export function Beads({ of, path }: { of: Certainty; path: string }) {
  return of === "mixed" || of === "reconstructed" ? <path className="link-beads" d={path} /> : null;
}

export const LinkLine = memo(function LinkLine(props: Props) {
  const {
    link,
    route: { points },
    lit,
  } = props;
  const path = pathOf(points);
  const returnHead = link.returning.length > 0 ? arrowhead(points[0], points[1]) : "";
  return (
    <g
      className="link"
      data-lit={lit}
      data-faint={!link.edges.some(movesData)}
      data-certainty={certainty(link)}
      onClick={selecting(props)}
    >
      <path className="link-target" d={path} />
      <path className="link-line" d={path} />
      <Beads of={certainty(link)} path={path} />
      <path className="link-head" d={arrowhead(points.at(-1), points.at(-2)) + returnHead} />
    </g>
  );
});

/** Drawn after every line, so that no line runs through a word. */
export const LinkLabel = memo(function LinkLabel(props: Props) {
  const { link, route, lit } = props;
  if (route.crowded && !lit) return null;
  const label = linkLabel(link);
  const width = textWidth(label, EDGE_LABEL) + 2;
  return (
    <g
      className="link-label"
      data-lit={lit}
      transform={`translate(${route.label.x} ${route.label.y})`}
      onClick={selecting(props)}
    >
      <rect x={-width / 2} y={-LABEL_HEIGHT / 2} width={width} height={LABEL_HEIGHT} rx={4} />
      <text fontSize={EDGE_LABEL.size}>{label}</text>
    </g>
  );
});
