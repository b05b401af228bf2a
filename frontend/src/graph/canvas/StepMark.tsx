import { memo, type KeyboardEvent, type MouseEvent } from "react";
import { display } from "../../text/display";
import { count, plural } from "../../text/format";
import { Logged } from "../../text/Logged";
import { SUBTITLE, TITLE } from "../layout/request";
import { NODE, type Point } from "../layout/types";
import { caption, fullName, KIND_NAMES } from "../model/captions";
import { sum } from "../model/collections";
import type { Group } from "../model/folding";
import type { Step } from "../model/story";
import { Glyph, marksOf } from "./Glyph";

interface Props {
  step: Step;
  at: Point;
  groups: Group[] | undefined;
  lit: boolean;
  selected: boolean;
  onSelect: (id: string) => void;
  onPoint: (step: Step | undefined) => void;
  onToggle: (groups: Group[]) => void;
}

/** Makes an SVG element act as a button. */
function pressable(label: string, action: () => void) {
  return {
    role: "button",
    tabIndex: 0,
    "aria-label": label,
    onClick: (event: MouseEvent) => {
      event.stopPropagation();
      action();
    },
    onKeyDown: (event: KeyboardEvent) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      action();
    },
  };
}

export const StepMark = memo(function StepMark({
  step,
  at,
  groups,
  lit,
  selected,
  onSelect,
  onPoint,
  onToggle,
}: Props) {
  const { node } = step;
  const { title, subtitle } = caption(node);
  const name = node.kind === "process" ? `${title} ${subtitle}` : fullName(node);
  return (
    <g
      className="step"
      transform={`translate(${at.x} ${at.y})`}
      data-lit={lit}
      data-noise={Boolean(node.noise)}
      data-start={node.start}
    >
      <g
        className="step-body"
        data-step={step.id}
        data-tone={node.kind}
        aria-pressed={selected}
        {...pressable(`${KIND_NAMES[node.kind]} ${display(name)}`, () => onSelect(step.id))}
        onPointerEnter={() => onPoint(step)}
        onPointerLeave={() => onPoint(undefined)}
        onFocus={() => onPoint(step)}
        onBlur={() => onPoint(undefined)}
      >
        <rect className="step-target" x={-26} y={-24} width={52} height={78} />
        <rect className="step-ring" x={-23} y={-23} width={46} height={46} rx={13} />
        <Glyph {...marksOf(node)} />
        <text className="step-title" y={NODE.radius + 21} fontSize={TITLE.size}>
          <Logged variant="svg" text={title} limit={TITLE.limit} />
        </text>
        {subtitle && (
          <text className="step-subtitle" y={NODE.radius + 35} fontSize={SUBTITLE.size}>
            <Logged variant="svg" text={subtitle} limit={SUBTITLE.limit} />
          </text>
        )}
      </g>
      {node.start && (
        <g className="start-tag" transform={`translate(${groups ? -14 : 0} -29)`} aria-hidden>
          <rect x={-22} y={-8} width={44} height={16} rx={8} />
          <text>START</text>
        </g>
      )}
      {groups && <FoldChip groups={groups} beside={display(title)} onToggle={onToggle} />}
    </g>
  );
});

function FoldChip({
  groups,
  beside,
  onToggle,
}: {
  groups: Group[];
  beside: string;
  onToggle: Props["onToggle"];
}) {
  const folded = sum(groups, (group) => group.folded);
  const total = sum(groups, (group) => group.members.length);
  const text = folded ? `+${count(folded)}` : `−${count(total)}`;
  const label = `${folded ? "Unfold" : "Fold"} ${plural(folded || total, "node")} at ${beside}`;
  const width = 9 + text.length * 6.2;
  return (
    <g
      className="fold-chip"
      transform="translate(10 -21)"
      {...pressable(label, () => onToggle(groups))}
    >
      <title>{label}</title>
      <rect y={-8} width={width} height={16} rx={8} />
      <text x={width / 2}>{text}</text>
    </g>
  );
}
