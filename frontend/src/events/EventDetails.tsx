import { useCallback } from "react";
import { getEvent } from "../api/client";
import type { EventDocument } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { timestamp } from "../text/format";
import { Logged } from "../text/Logged";
import { Awaited, Badge } from "../ui/feedback";
import { flatten, summarise } from "./fields";
import { Seals, SourceLines } from "./Proof";
import { Reconstruction } from "./Reconstruction";
import { SearchFor } from "./SearchFor";
import { TraceActions } from "./TraceActions";
import "./events.css";

/** These have places of their own in the panel. */
const SHOWN_ELSEWHERE = new Set(["message", "event.original"]);

export function EventDetails({ id }: { id: string }) {
  const answer = useAnswer(useCallback((signal: AbortSignal) => getEvent(id, signal), [id]));
  return (
    <Awaited answer={answer}>
      {({ event, records, seals, binary }) => (
        <>
          <Summary event={event} />
          {binary && <Decoded event={event} />}
          <section>
            <h3>{binary ? "Sealed records" : "Source lines"}</h3>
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
  const { id, time, end, message, failed, reconstructed, template, host, path, inGraph } =
    summarise(event);
  return (
    <>
      <section>
        <p className="panel-lead">
          <Logged variant="prose" text={message} limit={400} />
        </p>
        <p className="row muted">
          {!reconstructed && <time>{timestamp(time)} UTC</time>}
          {host && (
            <span>
              on <Logged variant="prose" text={host} />
            </span>
          )}
          {failed && <Badge tone="warning">Failed</Badge>}
          {reconstructed && <Badge tone="warning">Reconstructed, not observed</Badge>}
        </p>
        {reconstructed && <Reconstruction start={time} end={end} template={template} />}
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

function Decoded({ event }: { event: EventDocument }) {
  return (
    <section>
      <h3>Decoded lines</h3>
      <p className="muted">
        The probe sealed binary records, which are shown below in hex. These lines were decoded from
        them just now, and are not themselves sealed.
      </p>
      <ol className="code-block source-lines" aria-label="Decoded lines" tabIndex={0}>
        {summarise(event).original.map((line, position) => (
          <li key={position}>
            <Logged text={line} />
          </li>
        ))}
      </ol>
    </section>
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
