import { useCallback, useState } from "react";
import { getHits, getRule, triage, type Hit, type Judgement } from "../api/detections";
import { useAction } from "../api/useAction";
import { useAnswer } from "../api/useAnswer";
import { refreshLive, useLive, valueOf } from "../api/useLive";
import { EventDetails } from "../events/EventDetails";
import { Link } from "../routing/Link";
import { attackLink, ruleLink } from "../routing/links";
import { amend, navigate } from "../routing/location";
import { plural } from "../text/format";
import { Logged } from "../text/Logged";
import { Moment } from "../text/times";
import { Awaited } from "../ui/feedback";
import { Failure } from "../ui/forms";
import { Panel } from "../ui/Panel";
import { Segmented } from "../ui/Segmented";
import { useCan } from "../ui/session";
import { useShortcut } from "../ui/useShortcut";
import { ExceptHitButton } from "./ExceptionDialog";
import { selectNextHit } from "./HitTable";
import { LevelBadge } from "./Level";
import { AttackTags, oneLine, Sentences } from "./parts";
import { STATUS_NAMES, StatusBadge } from "./Status";
import { POLL_SECONDS } from "./view";

const JUDGEMENTS = [
  { value: "open", label: STATUS_NAMES.open },
  { value: "confirmed", label: STATUS_NAMES.confirmed, hint: "Confirm, and go to the next (c)" },
  { value: "dismissed", label: STATUS_NAMES.dismissed, hint: "Dismiss, and go to the next (d)" },
] as const;
const JUDGEMENTS_IF_EXCEPTED = [
  { value: "open", label: STATUS_NAMES.excepted },
  JUDGEMENTS[1],
] as const;

export function HitPanel({ event, rule }: { event: string; rule: string | null }) {
  const ask = useCallback(
    (signal: AbortSignal) => getHits({ event, status: "all" }, signal),
    [event],
  );
  const answer = useLive(ask, POLL_SECONDS);
  useShortcut("a", () => navigate(attackLink(event)));
  return (
    <Panel title="Hit" onClose={() => amend({ event: null, hit: null })}>
      <Awaited answer={answer}>
        {({ hits }) => {
          const hit = hits.find((it) => it.rule === rule) ?? hits[0];
          return (
            <>
              {hit ? (
                <About hit={hit} others={hits.filter((it) => it !== hit)} />
              ) : (
                <section className="muted">No running rule has a hit on this event.</section>
              )}
              <EventDetails id={event} />
            </>
          );
        }}
      </Awaited>
    </Panel>
  );
}

function About({ hit, others }: { hit: Hit; others: Hit[] }) {
  const { rule: id, event, level, title } = hit;
  const rule = valueOf(useAnswer(useCallback((signal: AbortSignal) => getRule(id, signal), [id])));
  return (
    <>
      <section>
        <p className="titled panel-lead">
          <LevelBadge level={level} />
          <Link to={ruleLink(id)}>
            <Logged variant="prose" text={title} />
          </Link>
        </p>
        {rule?.description && (
          <p>
            <Logged variant="prose" text={oneLine(rule.description)} limit={600} />
          </p>
        )}
        <AttackTags tactics={hit.tactics} techniques={hit.techniques} />
        {hit.count > 1 && <p className="muted">It stands for {plural(hit.count, "event")}.</p>}
        <Sentences title="Harmless causes" of={rule?.false_positives ?? []} />
        {others.map((other) => (
          <p key={other.rule} className="titled">
            <span className="muted">Also</span>
            <button className="link-like" onClick={() => amend({ hit: other.rule })}>
              <Logged variant="prose" text={other.title} />
            </button>
          </p>
        ))}
      </section>
      <section aria-label="Triage">
        {useCan("investigate") ? (
          <Judging key={`${id} ${event}`} hit={hit} />
        ) : (
          <p>{hit.status === "open" ? "This hit is open." : <StatusBadge status={hit.status} />}</p>
        )}
        <Standing hit={hit} />
      </section>
    </>
  );
}

function Judging({ hit }: { hit: Hit }) {
  const [note, setNote] = useState(hit.triage?.note ?? "");
  const action = useAction();
  const current = hit.status === "excepted" ? "open" : hit.status;
  function judge(status: Judgement, afterwards?: () => void) {
    const hits = { rule: hit.rule, event: hit.event, status: "all" as const };
    action.run(() => triage({ hits, status, note }).then(afterwards).then(refreshLive));
  }
  useShortcut("c", () => judge("confirmed", selectNextHit));
  useShortcut("d", () => judge("dismissed", selectNextHit));
  const options = hit.exception === null ? JUDGEMENTS : JUDGEMENTS_IF_EXCEPTED;
  return (
    <>
      <div className="row spread">
        <Segmented
          compact
          label="This hit is"
          value={current}
          options={options}
          onChange={(status) => judge(status)}
        />
        {hit.exception === null && <ExceptHitButton hit={hit} />}
      </div>
      <input
        className="input"
        aria-label="Note"
        placeholder="Add a note, and press Enter"
        maxLength={1000}
        value={note}
        onChange={(event) => setNote(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && judge(current)}
      />
      <Failure message={action.error?.message} />
    </>
  );
}

function Standing({ hit: { triage: judged, exception } }: { hit: Hit }) {
  return (
    <>
      {exception !== null && (
        <p className="muted small">
          It is covered by <Link to="/detections/exceptions">exception {exception}</Link>.
        </p>
      )}
      {judged && (
        <p className="muted small">
          <Logged variant="prose" text={judged.by} />, <Moment at={judged.at} />
          {judged.note && (
            <>
              : <Logged variant="prose" text={judged.note} />
            </>
          )}
        </p>
      )}
    </>
  );
}
