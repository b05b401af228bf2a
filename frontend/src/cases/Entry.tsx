import { useCallback } from "react";
import { addPin, type CaseDetail, type TimelineEntry } from "../api/cases";
import { getEvent } from "../api/client";
import { useAction } from "../api/useAction";
import { useAnswer } from "../api/useAnswer";
import { refreshLive } from "../api/useLive";
import { assurance } from "../events/assurance";
import { Seals, SourceLines } from "../events/Proof";
import { Link } from "../routing/Link";
import { attackLink, eventLink } from "../routing/links";
import { amend, useParameters } from "../routing/location";
import { timeOfDay } from "../text/format";
import { Logged } from "../text/Logged";
import { Awaited, Badge } from "../ui/feedback";
import { Failure } from "../ui/forms";
import { Icon } from "../ui/Icon";
import { useCan } from "../ui/session";
import { Annotations } from "./Annotations";
import { Person } from "./Person";

interface Props {
  of: CaseDetail;
  entry: TimelineEntry;
}

export function Entry({ of, entry }: Props) {
  const { event, time, end, host, user, message, problem } = entry;
  const pin = of.pins.find((each) => each.event === event);
  const isOpen = useParameters().get("event") === event;
  const links = (
    <>
      <button
        className="button quiet compact"
        aria-expanded={isOpen}
        onClick={() => amend({ event: isOpen ? null : event })}
      >
        <Icon name="shield" />
        Proof
      </button>
      {entry.in_graph && (
        <Link className="button quiet compact" to={attackLink(event)}>
          <Icon name="trace" />
          Graph
        </Link>
      )}
    </>
  );
  return (
    <li data-pinned={Boolean(pin)} data-reconstructed={entry.reconstructed}>
      <div className="case-when">
        <time dateTime={time}>{timeOfDay(time)}</time>
        {end && <time dateTime={end}>to {timeOfDay(end)}</time>}
      </div>
      <div className="stack tight">
        <p className={problem ? "muted" : "case-message"}>
          {problem ?? <Logged variant="prose" text={message ?? ""} limit={400} />}
        </p>
        <div className="row small muted">
          <span>
            {user && (
              <>
                <Logged variant="prose" text={user} limit={40} /> on{" "}
              </>
            )}
            <Logged variant="prose" text={host} limit={60} />
          </span>
          {entry.reconstructed && <Badge tone="warning">Reconstructed, not observed</Badge>}
          <SealMark entry={entry} />
          {pin && (
            <span>
              · pinned by <Person actor={pin.pinned_by} />
            </span>
          )}
          {!pin && (
            <div className="case-actions aside">
              {links}
              <PinSingly of={of} entry={entry} />
            </div>
          )}
        </div>
        {pin && (
          <Annotations of={of} pin={pin}>
            {links}
          </Annotations>
        )}
        {isOpen && <EntryProof entry={entry} />}
      </div>
    </li>
  );
}

function SealMark({ entry: { seals, cites } }: { entry: TimelineEntry }) {
  if (seals.some((seal) => !seal.verified))
    return <Badge tone="danger">Seal does not check out</Badge>;
  if (seals.length < cites.length) return <Badge tone="warning">Seal not checked</Badge>;
  const levels = [...new Set(seals.map((seal) => assurance(seal.assurance).name))].map(
    (name) => name.charAt(0).toLowerCase() + name.slice(1),
  );
  return <span>· {levels.join(" and ")}, checked</span>;
}

function PinSingly({ of, entry: { event, problem } }: Props) {
  const canPin = useCan("investigate") && of.status !== "closed" && !problem;
  const action = useAction();
  if (!canPin) return null;
  async function pin() {
    // A first single pin would otherwise switch the timeline to the pinned events.
    amend({ scope: "all" });
    await addPin(of.id, { kind: "event", event });
    refreshLive();
  }
  return (
    <>
      <button
        className="button quiet compact"
        title="Pin it by itself, to tag it or write a note on it"
        onClick={() => action.run(pin)}
      >
        <Icon name="pin" />
        Pin
      </button>
      <Failure message={action.error?.message} />
    </>
  );
}

function EntryProof({ entry }: { entry: TimelineEntry }) {
  return (
    <div className="stack case-proof">
      <Seals seals={entry.seals} />
      <p className="muted small">
        Event{" "}
        <Link className="mono cited-event" to={eventLink(entry.event)}>
          {entry.event}
        </Link>{" "}
        cites{" "}
        {entry.cites
          .map(({ block, records }) => `block ${block}: records ${records.join(", ")}`)
          .join("; ")}
        .
      </p>
      {!entry.problem && <Lines id={entry.event} />}
    </div>
  );
}

function Lines({ id }: { id: string }) {
  const answer = useAnswer(useCallback((signal: AbortSignal) => getEvent(id, signal), [id]));
  return <Awaited answer={answer}>{({ records }) => <SourceLines records={records} />}</Awaited>;
}
