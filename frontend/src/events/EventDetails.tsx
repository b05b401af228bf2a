import { useCallback, useRef, type ReactNode } from "react";
import { getEvent } from "../api/client";
import type { EventDocument } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { EventDetections } from "../detections/EventDetections";
import { Logged } from "../text/Logged";
import { Moment } from "../text/times";
import { Awaited, Badge, Notice } from "../ui/feedback";
import { FieldList, type ValueActions } from "./FieldList";
import { summarise } from "./fields";
import { Context, EventActions } from "./Pivots";
import { OutsideBadge } from "./OutsideBadge";
import { SealMark, Seals, SourceLines } from "./Proof";
import { Reconstruction } from "./Reconstruction";
import { SearchFor } from "./SearchFor";
import { TraceActions } from "./TraceActions";
import "./events.css";

export function EventDetails({ id, actions }: { id: string; actions?: ValueActions }) {
  const answer = useAnswer(useCallback((signal: AbortSignal) => getEvent(id, signal), [id]));
  const proof = useRef<HTMLElement>(null);
  return (
    <Awaited answer={answer}>
      {({ event, records, seals, binary }) => (
        <>
          <Summary event={event}>
            <SealMark seals={seals} onClick={() => proof.current?.focus()} />
          </Summary>
          <FieldList event={event} actions={actions} />
          {binary && <Decoded event={event} />}
          <section ref={proof} tabIndex={-1} className="event-proof">
            <h3>{binary ? "Sealed records" : "Source lines"}</h3>
            <Seals seals={seals} />
            <SourceLines records={records} />
          </section>
        </>
      )}
    </Awaited>
  );
}

function Summary({ event, children }: { event: EventDocument; children: ReactNode }) {
  const summary = summarise(event);
  const { id, time, end, message, failed, reconstructed, template } = summary;
  const { host, observedFrom, path, masked, inGraph } = summary;
  return (
    <>
      <section>
        <p className="panel-lead">
          <Logged variant="prose" text={message} limit={400} />
        </p>
        <p className="row muted">
          {!reconstructed && <Moment at={time} precise />}
          {host && (
            <span>
              on <Logged variant="prose" text={host} />
            </span>
          )}
          {observedFrom && <OutsideBadge hypervisor={observedFrom} />}
          {failed && <Badge tone="danger">Failed</Badge>}
          {reconstructed && <Badge tone="warning">Reconstructed, not observed</Badge>}
          {children}
        </p>
        {reconstructed && <Reconstruction start={time} end={end} template={template} />}
        {masked && (
          <Notice tone="neutral">
            Secrets in this event are masked for your role. The sealed evidence is whole, and an
            admin can read it.
          </Notice>
        )}
        <EventActions event={event} />
        <Context event={event} />
        {inGraph && <TraceActions kind="event" value={id} host={host} />}
      </section>
      <EventDetections event={id} />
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
        {summarise(event).observedFrom ? "The guest’s tracer" : "The probe"} sealed binary records,
        which are shown below in hex. These lines were decoded from them just now, and are not
        themselves sealed.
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
