import type { GraphNode } from "../../api/types";
import { certainty, KIND_NAMES, type Certainty } from "../model/captions";
import type { Picture } from "../model/folding";
import { KindIcon, marksOf } from "./Glyph";
import { Beads } from "./LinkMark";

const LINES: { style: Certainty; name: string; hint: string }[] = [
  { style: "observed", name: "Logged", hint: "The log has the call that moved the data." },
  {
    style: "inferred",
    name: "Inferred",
    hint: "The call was not logged. The flow follows from an open file or a parent's pid.",
  },
  {
    style: "reconstructed",
    name: "Reconstructed",
    hint: "Expanded from a template, not observed one by one.",
  },
  {
    style: "mixed",
    name: "Partly reconstructed",
    hint: "Some calls were observed, and others are expanded from a template. Click it for each kind.",
  },
];

export function Legend({ picture }: { picture: Picture }) {
  const styles = new Set<string>(["observed", "inferred", ...picture.links.map(certainty)]);
  const marks = picture.steps.map((step) => marksOf(step.node));
  return (
    <ul className="legend" aria-label="Legend">
      {Object.entries(KIND_NAMES).map(([kind, name]) => (
        <li key={kind}>
          <KindIcon kind={kind as GraphNode["kind"]} />
          {name}
        </li>
      ))}
      {marks.some((mark) => mark.gone) && (
        <li>
          <KindIcon kind="file" gone />
          Deleted or emptied
        </li>
      )}
      {marks.some((mark) => mark.stacked) && (
        <li>
          <KindIcon kind="file" stacked />
          Several names
        </li>
      )}
      {LINES.filter(({ style }) => styles.has(style)).map(({ style, name, hint }) => (
        <li key={style} title={hint}>
          <svg className="legend-line" data-certainty={style} viewBox="0 0 26 4" aria-hidden>
            <path className="link-line" d="M0 2H26" />
            <Beads of={style} path="M2 2H26" />
          </svg>
          {name}
        </li>
      ))}
      <li title="Click a count to draw the nodes behind it.">
        <span className="legend-chip">+9</span>Folded
      </li>
    </ul>
  );
}
