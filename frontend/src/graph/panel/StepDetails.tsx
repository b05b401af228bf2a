import { useState } from "react";
import type { GraphNode } from "../../api/types";
import { SearchFor } from "../../events/SearchFor";
import { TraceActions } from "../../events/TraceActions";
import { count, timestamp } from "../../text/format";
import { Logged } from "../../text/Logged";
import { Badge } from "../../ui/feedback";
import { Facts } from "../../ui/layout";
import { KindIcon } from "../canvas/Glyph";
import { caption, fullName, linkLabel, REASON_NAMES } from "../model/captions";
import { pathToStart, type Step, type Story } from "../model/story";
import { NodeItem } from "./NodeItem";

const ENDINGS: Record<GraphNode["kind"], string> = {
  process: "Exit or exec",
  file: "Deleted or emptied",
  socket: "Closed",
  pipe: "Closed",
};
const MORE_CONNECTIONS = 50;

interface Props {
  step: Step;
  onSelect: (id: string) => void;
}

export function StepFacts({ step: { node, absorbed } }: { step: Step }) {
  const forked = absorbed[0];
  return (
    <section>
      <div className="row panel-lead">
        <KindIcon kind={node.kind} />
        <span className="grow">
          <Logged variant="prose" text={caption(node).title} />
        </span>
        {node.noise && <Badge>{REASON_NAMES[node.noise]}</Badge>}
      </div>
      {node.command && (
        <p className="code-block">
          <Logged text={node.command} limit={2000} />
        </p>
      )}
      <Facts
        of={{
          [node.paths?.length === 1 ? "Path" : "Paths"]: node.paths?.length
            ? node.paths.map((path) => (
                <div key={path}>
                  <SearchFor field="file.path" value={path} or={`sealtrace.node:${node.id}`} />
                </div>
              ))
            : null,
          Executable: node.executable && (
            <SearchFor field="process.executable" value={node.executable} />
          ),
          Pid: node.pid != null && <SearchFor field="process.pid" value={String(node.pid)} />,
          User: node.user && <Logged text={node.user} />,
          Container: node.container && <Logged text={node.container} />,
          "Forked as": forked && <Logged text={forked.executable ?? forked.label} />,
          Remote: node.remote && <Logged text={node.remote} />,
          Local: node.local && <Logged text={node.local} />,
          Host: <Logged text={node.host} />,
          "First seen": <time>{timestamp(node.first)} UTC</time>,
          [ENDINGS[node.kind]]: node.ended && <time>{timestamp(node.ended)} UTC</time>,
        }}
      />
      <TraceActions
        kind="node"
        value={node.id}
        host={node.host}
        path={node.paths?.length ? fullName(node) : undefined}
      />
    </section>
  );
}

/** The step's edges, which is also how the keyboard reaches them. Those to noise come on demand. */
export function Connections({ story, step, onSelect }: Props & { story: Story }) {
  const all = story.links
    .filter((link) => link.source === step || link.target === step)
    .map((link) => ({ link, other: link.source === step ? link.target : link.source }))
    .sort(
      (a, b) =>
        Number(Boolean(a.other.node.noise)) - Number(Boolean(b.other.node.noise)) ||
        b.other.score - a.other.score,
    );
  const [limit, setLimit] = useState(
    Math.min(all.filter(({ other }) => !other.node.noise).length, 8),
  );
  if (all.length === 0) return null;
  return (
    <section>
      <h3>Edges</h3>
      <ul className="item-list" aria-label="Edges">
        {all.slice(0, limit).map(({ link, other }) => (
          <NodeItem key={link.id} node={other.node} onClick={() => onSelect(link.id)}>
            {link.source === step ? "out" : "in"} · {linkLabel(link)}
          </NodeItem>
        ))}
      </ul>
      {all.length > limit && (
        <button className="button quiet compact" onClick={() => setLimit(limit + MORE_CONNECTIONS)}>
          Show more ({count(all.length - limit)})
        </button>
      )}
    </section>
  );
}

export function PathToStart({ step, onSelect }: Props) {
  if (!step.via) return null;
  return (
    <section>
      <h3>Path to the start</h3>
      <ol className="item-list path-list">
        {pathToStart(step).map(({ id, node }) => (
          <NodeItem key={id} node={node} onClick={() => onSelect(id)} />
        ))}
      </ol>
    </section>
  );
}
