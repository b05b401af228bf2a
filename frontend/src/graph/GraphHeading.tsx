import type { Graph } from "../api/types";
import { amend } from "../routing/location";
import { span } from "../text/format";
import { Logged } from "../text/Logged";
import { Segmented } from "../ui/Segmented";
import { caption, fullName } from "./model/captions";
import type { Mode, Question, View } from "./question";

const OPENINGS: Record<Mode, string> = {
  backward: "What led to",
  forward: "What came of",
  ever: "Everything that ever held data from",
  current: "What still holds data from",
};

const DETAIL_OPTIONS = [
  { value: "story", label: "Story", hint: "The steps that matter most" },
  { value: "more", label: "More", hint: "Everything but libraries, system files and other noise" },
  { value: "all", label: "All", hint: "Every node" },
] as const;

const FORM_OPTIONS = [
  { value: "graph", label: "Graph" },
  { value: "list", label: "List" },
] as const;

function subject(graph: Graph, { kind, value }: Question): string {
  const start = graph.nodes.find((node) => node.start);
  if (kind === "file" || kind === "socket" || !start) return value;
  if (start.kind !== "process") return fullName(start);
  const { title, subtitle } = caption(start);
  return `${title} (${subtitle})`;
}

export function GraphHeading({
  graph,
  question,
  view,
}: {
  graph: Graph;
  question: Question;
  view: View;
}) {
  const hosts = [...new Set(graph.nodes.map((node) => node.host))];
  const first = graph.edges.map((edge) => edge.first).sort()[0];
  const last = graph.edges
    .map((edge) => edge.last)
    .sort()
    .at(-1);
  return (
    <header className="graph-heading row">
      <div className="grow">
        <h1>
          {OPENINGS[question.mode]} <Logged text={subject(graph, question)} limit={90} />
        </h1>
        <p className="muted small">
          <Logged variant="prose" text={hosts.join(", ")} limit={80} />
          {first && last && ` · ${span(first, last)}`}
        </p>
      </div>
      <label
        className="check muted small"
        title="Draw a fork and its exec as one step, and a plain pipe as one edge"
      >
        <input
          type="checkbox"
          checked={view.compact}
          onChange={(event) => amend({ compact: event.target.checked ? null : "no" })}
        />
        Merge forks and pipes
      </label>
      <Segmented
        compact
        label="Detail"
        value={view.detail}
        options={DETAIL_OPTIONS}
        onChange={(detail) => amend({ detail, unfolded: null })}
      />
      <Segmented
        compact
        label="Show as"
        value={view.asList ? "list" : "graph"}
        options={FORM_OPTIONS}
        onChange={(as) => amend({ as })}
      />
    </header>
  );
}
