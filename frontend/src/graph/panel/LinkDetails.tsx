import { useCallback, useState } from "react";
import { getEdgeEvents, getEvent } from "../../api/client";
import type { GraphEdge } from "../../api/types";
import { useAnswer } from "../../api/useAnswer";
import { EventList } from "../../events/EventList";
import { count, span, timestamp } from "../../text/format";
import { Logged } from "../../text/Logged";
import { Awaited, Badge } from "../../ui/feedback";
import { caption, linkLabel } from "../model/captions";
import type { Link, Story } from "../model/story";
import { EventProof } from "./EventProof";
import { NodeItem } from "./NodeItem";

const FIRST_LISTED = 5;
const MOST_LISTED = 100;

interface Props {
  story: Story;
  link: Link;
  onSelect: (id: string) => void;
  onOpenEvent: (id: string) => void;
}

export function LinkDetails({ story, link, onSelect, onOpenEvent }: Props) {
  function name(id: string) {
    const node = story.nodes.get(id);
    return <Logged text={node ? caption(node).title : id} limit={30} />;
  }
  return (
    <>
      <section>
        <ol className="item-list path-list">
          <NodeItem node={link.source.node} onClick={() => onSelect(link.source.id)}>
            from
          </NodeItem>
          <NodeItem node={link.target.node} onClick={() => onSelect(link.target.id)}>
            to
          </NodeItem>
        </ol>
        {linkLabel(link) === "spawn" && (
          <p className="muted">A fork, and then an exec in the child, drawn as one edge.</p>
        )}
        {link.pipes.length > 0 && (
          <p className="muted">A pipe with one writer and one reader, drawn as one edge.</p>
        )}
      </section>
      {[...link.edges, ...link.returning].map((edge, position) => (
        <section key={position}>
          <div className="row">
            <h3>{edge.action}</h3>
            <span className="grow muted">
              {name(edge.source)} → {name(edge.target)}
            </span>
            {edge.inferred && <Badge tone="warning">Inferred</Badge>}
            {edge.reconstructed && <Badge tone="warning">Reconstructed</Badge>}
          </div>
          <p className="muted small">
            {edge.count > 1 && `${count(edge.count)} times, `}
            {span(edge.first, edge.last, timestamp)}
          </p>
          {edge.inferred && (
            <p>The log does not show this step itself. These events made it possible.</p>
          )}
          {edge.reconstructed && (
            <p>
              These calls matched a template, and were not logged one by one. Each lies somewhere in
              the time of its match.
            </p>
          )}
          {edge.action === "spread" ? (
            <p>
              The data got there through processes or files that are now gone. The “Ever” view has
              each of those steps, with its events.
            </p>
          ) : (
            <EdgeEvents edge={edge} onOpenEvent={onOpenEvent} />
          )}
        </section>
      ))}
    </>
  );
}

function EdgeEvents({
  edge: { source, target, action, reconstructed },
  onOpenEvent,
}: {
  edge: GraphEdge;
  onOpenEvent: Props["onOpenEvent"];
}) {
  const [limit, setLimit] = useState(FIRST_LISTED);
  const answer = useAnswer(
    useCallback(
      async (signal: AbortSignal) => {
        const { events: ids, total } = await getEdgeEvents(
          { source, target, action, reconstructed, limit },
          signal,
        );
        const details = await Promise.all(ids.map((id) => getEvent(id, signal)));
        return { ids, total, events: details.map(({ event }) => event) };
      },
      [source, target, action, reconstructed, limit],
    ),
  );
  return (
    <Awaited answer={answer}>
      {({ ids, total, events }) => (
        <>
          <EventList events={events} onOpen={onOpenEvent} />
          {total > ids.length && (
            <p className="row spread muted small">
              The first {count(ids.length)} of {count(total)} events.
              {limit < MOST_LISTED && (
                <button className="button compact" onClick={() => setLimit(MOST_LISTED)}>
                  Show more
                </button>
              )}
            </p>
          )}
          {ids[0] && <EventProof id={ids[0]} />}
        </>
      )}
    </Awaited>
  );
}
