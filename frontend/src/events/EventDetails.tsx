import { useCallback } from "react";
import { getEvent } from "../api/client";
import type { EventDocument } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { timestamp } from "../text/format";
import { Logged } from "../text/Logged";
import { Awaited, Badge } from "../ui/feedback";
import { flatten, summarise } from "./fields";
import { Seals, SourceLines } from "./Proof";
import { SearchFor } from "./SearchFor";
import { TraceActions } from "./TraceActions";
import "./events.css";

/** These have places of their own in the panel. */
const SHOWN_ELSEWHERE = new Set(["message", "event.original"]);

export function EventDetails({ id }: { id: string }) {
  const answer = useAnswer(useCallback((signal: AbortSignal) => getEvent(id, signal), [id]));
  return (
    <Awaited answer={answer}>
      {({ event, records, seals }) => (
        <>
          <Summary event={event} />
          <section>
            <h3>Source lines</h3>
            <Seals seals={seals} />
            <SourceLines records={records} />
          </section>
          <section>
            <h3>Fields</h3>
            <Fields event={event} />
          </section>
        </>
      )}
    </Awaited>
  );
}

function Summary({ event }: { event: EventDocument }) {
  const { id, time, message, failed, reconstructed, host, path, inGraph } = summarise(event);
  return (
    <>
      <section>
        <p className="panel-lead">
          <Logged variant="prose" text={message} limit={400} />
        </p>
        <p className="row muted">
          <time>{timestamp(time)} UTC</time>
          {host && (
            <span>
              on <Logged variant="prose" text={host} />
            </span>
          )}
          {failed && <Badge tone="warning">Failed</Badge>}
          {reconstructed && <Badge tone="warning">Reconstructed, not observed</Badge>}
        </p>
        {inGraph && <TraceActions kind="event" value={id} host={host} />}
      </section>
      {path && (
        <section>
          <h3>Its file</h3>
          <p>
            <SearchFor field="file.path" value={path} />
          </p>
          <TraceActions kind="file" value={path} host={host} path={path} />
        </section>
      )}
    </>
  );
}

function Fields({ event }: { event: EventDocument }) {
  const isRaw = (name: string) => Number(/^(auditd|sealtrace)\./.test(name));
  const fields = [...flatten(event)]
    .filter(([name]) => !SHOWN_ELSEWHERE.has(name))
    .sort(([one], [other]) => isRaw(one) - isRaw(other) || one.localeCompare(other));
  return (
    <dl className="event-fields" aria-label="Fields">
      {fields.map(([name, values]) => (
        <div key={name}>
          <dt>
            <Logged variant="prose" text={name} />
          </dt>
          <dd>
            {values.map((value, position) => (
              <div key={position}>
                <SearchFor field={name} value={value} />
              </div>
            ))}
          </dd>
        </div>
      ))}
    </dl>
  );
}
