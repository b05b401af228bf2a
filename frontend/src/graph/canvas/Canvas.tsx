import {
  useCallback,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
  type FocusEvent,
  type KeyboardEvent,
  type ReactNode,
} from "react";
import { IconButton } from "../../ui/IconButton";
import { useShortcut } from "../../ui/useShortcut";
import type { Drawing } from "../layout/useDrawing";
import { groupsByAnchor, type Group } from "../model/folding";
import { highlight } from "../model/highlight";
import type { Link, Step } from "../model/story";
import { Camera } from "./Camera";
import { LinkLabel, LinkLine } from "./LinkMark";
import { neighbour } from "./neighbour";
import { Peek } from "./Peek";
import { StepMark } from "./StepMark";

interface Props {
  drawing: Drawing;
  selected: Step | Link | undefined;
  onSelect: (id: string | null) => void;
  onToggle: (groups: Group[]) => void;
  /** What the footer says, beside the zoom buttons. */
  children: ReactNode;
}

const ZOOM_STEP = 1.3;

export function Canvas({
  drawing: { picture, layout },
  selected,
  onSelect,
  onToggle,
  children,
}: Props) {
  const svg = useRef<SVGSVGElement>(null);
  const scene = useRef<SVGGElement>(null);
  const camera = useRef<Camera>(null);
  const lastToggled = useRef<string>(undefined);
  const [pointedAt, setPointedAt] = useState<Step>();
  const pointed = pointedAt && picture.steps.includes(pointedAt) ? pointedAt : undefined;
  const lit = useMemo(() => highlight(pointed ?? selected), [pointed, selected]);
  const groups = useMemo(() => groupsByAnchor(picture), [picture]);
  // Left to right, so that the Tab key follows the story.
  const placed = useMemo(
    () =>
      picture.steps
        .map((step) => ({ step, at: layout.positions.get(step.id) ?? { x: 0, y: 0 } }))
        .sort((one, other) => one.at.x - other.at.x || one.at.y - other.at.y),
    [picture, layout],
  );
  const routed = picture.links.flatMap((link) => {
    const route = layout.routes.get(link.id);
    return route ? [{ link, route, lit: lit.has(link.id), onSelect }] : [];
  });

  const selectedAt =
    selected && (layout.positions.get(selected.id) ?? layout.routes.get(selected.id)?.label);
  const frame = useEffectEvent(() => {
    const start = placed.find(({ step }) => step.node.start)?.at;
    camera.current?.frame(
      layout.bounds,
      layout.positions.get(lastToggled.current ?? "") ?? selectedAt ?? start,
    );
  });
  // When the panel opens, the picture keeps its size and slides aside if it must.
  const onResize = useEffectEvent(() => {
    if (selectedAt) camera.current?.reveal(selectedAt);
    else if (!camera.current?.moved) frame();
  });
  useLayoutEffect(() => {
    if (!svg.current || !scene.current) return;
    const current = (camera.current = new Camera(svg.current, scene.current));
    const observer = new ResizeObserver(() => onResize());
    observer.observe(svg.current);
    return () => {
      observer.disconnect();
      current.dispose();
    };
  }, []);
  useLayoutEffect(() => frame(), [layout]);
  useEffect(() => {
    if (selectedAt) camera.current?.reveal(selectedAt);
  }, [selectedAt]);

  const toggle = useCallback(
    (toggled: Group[]) => {
      lastToggled.current = toggled[0]?.anchor?.id;
      onToggle(toggled);
    },
    [onToggle],
  );
  const zoomIn = () => camera.current?.zoomBy(ZOOM_STEP);
  const zoomOut = () => camera.current?.zoomBy(1 / ZOOM_STEP);
  const fit = () => camera.current?.fit(layout.bounds);
  useShortcut("+", zoomIn);
  useShortcut("-", zoomOut);
  useShortcut("0", fit);

  function onKeyDown(event: KeyboardEvent) {
    const next = neighbour(layout.positions, stepIdOf(event.target), event.key);
    if (!next) return;
    event.preventDefault();
    svg.current?.querySelector<SVGElement>(`[data-step="${CSS.escape(next)}"]`)?.focus();
  }
  function onFocus(event: FocusEvent) {
    const at = layout.positions.get(stepIdOf(event.target));
    if (at && event.target.matches(":focus-visible")) camera.current?.reveal(at);
  }

  return (
    <>
      <div className="canvas">
        <svg
          ref={svg}
          role="group"
          aria-label="Graph"
          data-dimmed={lit.size > 1}
          onClick={() => onSelect(null)}
          onKeyDown={onKeyDown}
          onFocus={onFocus}
        >
          <g ref={scene}>
            {routed.map((props) => (
              <LinkLine key={props.link.id} {...props} />
            ))}
            {routed.map((props) => (
              <LinkLabel key={props.link.id} {...props} />
            ))}
            {placed.map(({ step, at }) => (
              <StepMark
                key={step.id}
                step={step}
                at={at}
                groups={groups.get(step)}
                lit={lit.has(step.id)}
                selected={step.id === selected?.id}
                onSelect={onSelect}
                onPoint={setPointedAt}
                onToggle={toggle}
              />
            ))}
          </g>
        </svg>
        {pointed && pointed !== selected && <Peek node={pointed.node} />}
      </div>
      <footer className="graph-footer canvas-footer">
        <div className="row spread grow">{children}</div>
        <IconButton compact icon="plus" label="Zoom in (+)" onClick={zoomIn} />
        <IconButton compact icon="minus" label="Zoom out (-)" onClick={zoomOut} />
        <IconButton compact icon="fit" label="Fit to window (0)" onClick={fit} />
      </footer>
    </>
  );
}

function stepIdOf(target: EventTarget): string {
  return (target instanceof SVGElement ? target.dataset.step : undefined) ?? "";
}
