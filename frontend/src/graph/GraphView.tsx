import { useCallback, useMemo, type ReactNode } from "react";
import type { Direction, Graph } from "../api/types";
import { amend, useParameters } from "../routing/location";
import { count, plural } from "../text/format";
import { Logged } from "../text/Logged";
import { Loading, Notice, State } from "../ui/feedback";
import { Canvas } from "./canvas/Canvas";
import { Legend } from "./canvas/Legend";
import { GraphHeading } from "./GraphHeading";
import { useDrawing } from "./layout/useDrawing";
import { sum } from "./model/collections";
import { fold, MOST_DRAWN, type Group, type Picture } from "./model/folding";
import { tell, type Link, type Step } from "./model/story";
import { NodeTable } from "./NodeTable";
import { SelectionPanel } from "./panel/SelectionPanel";
import { readView, type Question } from "./question";

function select(id: string | null): void {
  amend({ selected: id });
}

export function GraphView({ graph, question }: { graph: Graph; question: Question }) {
  const parameters = useParameters();
  const view = useMemo(() => readView(parameters, question.mode), [parameters, question.mode]);
  const { detail, compact, unfolded } = view;
  const direction = question.mode === "backward" ? "backward" : "forward";
  const story = useMemo(() => tell(graph, direction, compact), [graph, direction, compact]);
  const folding = useMemo(
    () => ({ detail, unfolded: unfolded.split(" ").filter(Boolean) }),
    [detail, unfolded],
  );
  const unpinned = useMemo(() => fold(story, folding), [story, folding]);

  const selected =
    story.stepOf.get(view.selected ?? "") ?? story.links.find((link) => link.id === view.selected);
  const chosen =
    selected && ("edges" in selected ? [selected.source, selected.target] : [selected]);
  const pinned = chosen?.find((step) => !unpinned.steps.includes(step));
  const picture = useMemo(
    () => (pinned ? fold(story, folding, pinned) : unpinned),
    [story, folding, pinned, unpinned],
  );

  const toggle = useCallback(
    (groups: Group[]) => {
      const keys = groups.map((group) => group.key);
      const others = folding.unfolded.filter((key) => !keys.includes(key));
      const wasOpen = keys.every((key) => folding.unfolded.includes(key));
      amend({ unfolded: (wasOpen ? others : [...others, ...keys]).join(" ") });
    },
    [folding],
  );

  if (graph.nodes.length === 0) {
    return (
      <>
        <Notes graph={graph} overflowed={false} />
        <State
          icon="check"
          title={
            question.mode === "current"
              ? "Nothing in the log still holds this data"
              : "The log shows no flow here"
          }
        />
      </>
    );
  }
  const folded = sum(picture.groups, (group) => group.folded);
  const merged = graph.nodes.length - story.steps.length;
  return (
    <div className="workspace-body">
      <div className="workspace-main">
        <GraphHeading graph={graph} question={question} view={view} />
        <Notes graph={graph} overflowed={picture.overflowed} />
        {view.asList ? (
          <NodeTable story={story} detail={detail} selected={selected?.id} onSelect={select} />
        ) : (
          <Drawn picture={picture} direction={direction} selected={selected} onToggle={toggle}>
            <Legend picture={picture} />
            <span role="status">
              {plural(graph.nodes.length, "node")}: {count(picture.steps.length)} drawn
              {merged > 0 && `, ${count(merged)} merged`}
              {folded > 0 && `, ${count(folded)} folded`}
              {picture.foldedLinks.length > 0 &&
                ` · ${plural(picture.foldedLinks.length, "minor edge")} under “More”`}
            </span>
          </Drawn>
        )}
      </div>
      {selected && (
        <SelectionPanel
          key={selected.id}
          story={story}
          subject={selected}
          groups={picture.groups}
          unfolded={folding.unfolded}
          onSelect={select}
          onToggle={toggle}
        />
      )}
    </div>
  );
}

interface DrawnProps {
  picture: Picture;
  direction: Direction;
  selected: Step | Link | undefined;
  onToggle: (groups: Group[]) => void;
  children: ReactNode;
}

function Drawn({ picture, direction, selected, onToggle, children }: DrawnProps) {
  const { drawing, failed } = useDrawing(picture, direction);
  if (failed) {
    return (
      <State icon="alert" tone="danger" title="The picture could not be laid out">
        <p>Reload the page, or switch to the list, which has the same nodes.</p>
      </State>
    );
  }
  if (!drawing) return <Loading>Laying out {plural(picture.steps.length, "node")}…</Loading>;
  return (
    <Canvas drawing={drawing} selected={selected} onSelect={select} onToggle={onToggle}>
      {children}
    </Canvas>
  );
}

function Notes({ graph, overflowed }: { graph: Graph; overflowed: boolean }) {
  if (!graph.truncated && !overflowed && graph.notes.length === 0) return null;
  return (
    <div className="graph-notes stack tight">
      {graph.truncated && (
        <Notice tone="warning">
          This trace reached its size limit and is cut off. Trace again from a node at its edge to
          see further.
        </Notice>
      )}
      {overflowed && (
        <Notice tone="warning">
          At most {count(MOST_DRAWN)} nodes are drawn. The rest stay folded; the list has them all.
        </Notice>
      )}
      {graph.notes.length > 0 && (
        <Notice tone="accent">
          {graph.notes.map((note) => (
            <Logged key={note} variant="prose" text={note} />
          ))}
        </Notice>
      )}
    </div>
  );
}
