/** Alerts on deviations. They never look like a verdict on the evidence. */
import { useState } from "react";
import { getChannels } from "../api/alerts";
import { acknowledgeDeviations, getDeviationAlerts, watchDeviations } from "../api/reduction";
import type { Schemas } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { useLive, valueOf } from "../api/useLive";
import { Link } from "../routing/Link";
import { deviationLink } from "../routing/links";
import { count, plural } from "../text/format";
import { Logged } from "../text/Logged";
import { Sentence } from "../text/Sentence";
import { Ago } from "../text/times";
import { AcknowledgeAdvisories } from "../ui/advisories";
import { AskButton } from "../ui/AskButton";
import { Badge, Notice } from "../ui/feedback";
import { Icon } from "../ui/Icon";
import { Card } from "../ui/layout";
import { useCan } from "../ui/session";
import { Table } from "../ui/Table";
import { ALL_REASONS, REASONS, toggled, USUAL_REASONS, type Reason } from "./model";

const FIRST_ROWS = 8;

const askCount = (signal: AbortSignal) => getDeviationAlerts({ limit: 0 }, signal);
export const useOpenDeviations = () => valueOf(useLive(askCount, 5))?.open ?? 0;

export function DeviationAlertsHint() {
  const open = useOpenDeviations();
  if (open === 0) return null;
  return (
    <Notice tone="accent">
      <p>
        <Link to="/reduction">{plural(open, "deviation alert")}</Link>: a periodic task changed its
        behaviour. That says nothing against the evidence, so it is not listed here.
      </p>
    </Notice>
  );
}

interface AlertsProps {
  alerts: Schemas["DeviationAlert"][];
  /** Also those that are too many to list. */
  open?: number;
}

export function DeviationAlerts({ alerts, open: openCount = 0 }: AlertsProps) {
  const canAcknowledge = useCan("administer");
  const [showsAll, setShowsAll] = useState(false);
  if (alerts.length === 0) return null;
  const shown = showsAll ? alerts : alerts.slice(0, FIRST_ROWS);
  const open = shown.filter(({ status }) => status === "open").map(({ id }) => id);
  const total = Math.max(openCount, alerts.length);
  return (
    <Card
      title="Deviation alerts"
      hint="A task changed its behaviour. This is no verdict on the evidence."
      action={
        canAcknowledge &&
        open.length > 1 && (
          <Acknowledge
            ids={open}
            label={shown.length < total ? "Acknowledge these" : "Acknowledge all"}
          />
        )
      }
    >
      <Table label="Deviation alerts" columns={["Host", "What", "Times", "Last", ""]} empty="">
        {shown.map((alert) => (
          <tr key={alert.id}>
            <td className="unbroken">
              <Sentence text={alert.host} />
            </td>
            <td>
              <Link to={deviationLink(alert.group)}>
                <Sentence text={alert.message} />
              </Link>
            </td>
            <td>{count(alert.count)}</td>
            <td className="unbroken">
              <Ago at={alert.last_seen} />
            </td>
            <td className="actions">
              {alert.acknowledged_by ? (
                <span className="muted">
                  Acknowledged by <Logged variant="prose" text={alert.acknowledged_by} />:{" "}
                  <Sentence text={alert.note ?? ""} />
                </span>
              ) : (
                <div className="row">
                  <Badge tone="accent">Open</Badge>
                  {canAcknowledge && <Acknowledge ids={[alert.id]} label="Acknowledge" />}
                </div>
              )}
            </td>
          </tr>
        ))}
      </Table>
      {shown.length < total && (
        <footer className="row muted">
          {count(shown.length)} of {count(total)}.
          {!showsAll && (
            <button className="button compact" onClick={() => setShowsAll(true)}>
              Show more
            </button>
          )}
        </footer>
      )}
    </Card>
  );
}

function Acknowledge({ ids, label }: { ids: number[]; label: string }) {
  return (
    <AcknowledgeAdvisories
      ids={ids}
      label={label}
      noun="deviation alert"
      send={acknowledgeDeviations}
    >
      If it happens again, a new alert opens.
    </AcknowledgeAdvisories>
  );
}

export function ReasonChoices({
  chosen,
  onChange,
}: {
  chosen: Reason[];
  onChange: (chosen: Reason[]) => void;
}) {
  return (
    <fieldset className="stack tight choices">
      <legend>Raise an alert on</legend>
      {ALL_REASONS.map((reason) => (
        <label key={reason} className="check">
          <input
            type="checkbox"
            checked={chosen.includes(reason)}
            onChange={() => onChange(toggled(chosen, reason))}
          />
          {REASONS[reason].name}
          <span className="muted small">{REASONS[reason].meaning}</span>
        </label>
      ))}
      <p className="muted small">A busy host makes tasks slow and late, so expect many of those.</p>
    </fieldset>
  );
}

export function WhereAlertsGo() {
  const takers = valueOf(useAnswer(getChannels))
    ?.channels.filter((it) => it.enabled && it.minimum_verdict === "warning")
    .map(({ name }) => name);
  return (
    <p className="muted">
      Deviation alerts have the lowest level, “warning”.{" "}
      {takers?.length ? (
        <Sentence text={`They are sent to ${takers.join(", ")}.`} />
      ) : (
        takers && <strong>No channel takes that level, so they show only here.</strong>
      )}
    </p>
  );
}

interface WatchProps {
  subject: { host: string } | { set: number };
  reasons: Reason[];
  /** Whether the host’s set raises alerts anyway. */
  bySet?: boolean;
  look?: string;
}

export function WatchButton({ subject, reasons, bySet, look }: WatchProps) {
  const [draft, setDraft] = useState<Reason[]>();
  const chosen = draft ?? (reasons.length ? reasons : USUAL_REASONS);
  const state = reasons.length ? "Alerts on" : bySet ? "Alerts by its set" : "Alerts off";
  if (!useCan("administer")) return <span className="muted">{state}</span>;
  return (
    <AskButton
      label={
        <>
          <Icon name="bell" />
          {state}
        </>
      }
      look={look}
      title={`Alerts for this ${"host" in subject ? "host" : "set"}`}
      verb="Save"
      onSubmit={() =>
        watchDeviations({ ...subject, reasons: chosen }).then(() => setDraft(undefined))
      }
    >
      <ReasonChoices chosen={chosen} onChange={setDraft} />
      <p className="muted">A deviation raises one if either its host or its set asks for it.</p>
      <WhereAlertsGo />
    </AskButton>
  );
}
