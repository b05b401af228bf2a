import { useCallback, useState } from "react";
import { searchEvents } from "../api/client";
import { Problem } from "../api/problem";
import { useAnswer } from "../api/useAnswer";
import { EventDetails } from "../events/EventDetails";
import { amend, useParameters } from "../routing/location";
import { Sentence } from "../text/Sentence";
import { Awaited, Notice, State } from "../ui/feedback";
import { Pager } from "../ui/Pager";
import { Panel } from "../ui/Panel";
import { useTitle } from "../ui/useTitle";
import { EventTable } from "./EventTable";
import { Examples } from "./Examples";
import { QueryBar, type Search } from "./QueryBar";
import "./search.css";

const PAGE_SIZE = 100;

export function SearchPage() {
  const parameters = useParameters();
  const read = (name: string) => parameters.get(name) ?? "";
  const [query, from, to, after, selected] = [
    read("query"),
    read("from"),
    read("to"),
    read("after"),
    read("event"),
  ];
  const offset = Math.max(parseInt(read("offset")) || 0, 0);
  useTitle("Search");

  const answer = useAnswer(
    useCallback(
      (signal: AbortSignal) =>
        searchEvents(
          {
            query,
            from: from || undefined,
            to: to || undefined,
            after: after || undefined,
            limit: PAGE_SIZE,
          },
          signal,
        ),
      [query, from, to, after],
    ),
  );
  const mistake =
    answer.state === "failed" && answer.error instanceof Problem && answer.error.status === 400
      ? answer.error
      : undefined;

  // Cursors only lead onward, so the way back is remembered. A pasted link goes back to the top.
  const [cameFrom, setCameFrom] = useState(new Map<string, string>());
  function turnTo(cursor: string | undefined, newOffset: number) {
    amend({ after: cursor, offset: cursor ? String(newOffset) : null }, { replace: false });
  }
  function turnOnward(next: string) {
    setCameFrom(new Map(cameFrom).set(next, after));
    turnTo(next, offset + PAGE_SIZE);
  }
  function search(wanted: Search) {
    const isRepeat = wanted.query === query && wanted.from === from && wanted.to === to && !after;
    if (isRepeat) answer.retry();
    else amend({ ...wanted, after: null, offset: null, event: null }, { replace: false });
  }

  return (
    <div className="workspace">
      <h1 className="visually-hidden">Search</h1>
      <QueryBar search={{ query, from, to }} mistake={mistake} onSearch={search} />
      {answer.state === "ready" && answer.value.warnings.length > 0 && (
        <div className="workspace-bar">
          <Notice tone="warning">
            {answer.value.warnings.map((warning) => (
              <Sentence key={warning} text={warning} />
            ))}
          </Notice>
        </div>
      )}
      <div className="workspace-body">
        <div className="workspace-main">
          {mistake ? (
            <State icon="search" title="Queries look like these">
              <Examples />
            </State>
          ) : (
            <Awaited answer={answer} loading="Searching…" failure="The search failed">
              {({ events, next, total }) =>
                events.length === 0 ? (
                  <NoMatch filtered={Boolean(query || from || to)} />
                ) : (
                  <>
                    <EventTable
                      events={events}
                      selected={selected}
                      onSelect={(event) => amend({ event })}
                    />
                    <footer className="search-footer row spread">
                      <span className="muted">Oldest first</span>
                      <Pager
                        offset={offset}
                        shown={events.length}
                        total={total}
                        onPrevious={
                          after ? () => turnTo(cameFrom.get(after), offset - PAGE_SIZE) : undefined
                        }
                        onNext={next ? () => turnOnward(next) : undefined}
                      />
                    </footer>
                  </>
                )
              }
            </Awaited>
          )}
        </div>
        {selected && (
          <Panel title="Event" onClose={() => amend({ event: null })}>
            <EventDetails id={selected} />
          </Panel>
        )}
      </div>
    </div>
  );
}

function NoMatch({ filtered }: { filtered: boolean }) {
  return filtered ? (
    <State icon="search" title="No event matches">
      <p className="muted">Widen the time range, or loosen the query with a wildcard:</p>
      <Examples />
    </State>
  ) : (
    <State icon="upload" title="There are no events yet">
      <p className="muted">Drop an audit log anywhere on this page.</p>
    </State>
  );
}
