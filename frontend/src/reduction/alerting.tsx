/** Alerts on deviations. They never look like a verdict on the evidence. */
import { useState } from "react";
import { acknowledgeDeviations, getDeviationAlerts, watchDeviations } from "../api/reduction";
import type { Schemas } from "../api/types";
import { useLive, valueOf } from "../api/useLive";
import { Link } from "../routing/Link";
import { deviationLink } from "../routing/links";
import { useCan } from "../shell/session";
import { count, plural } from "../text/format";
import { Logged } from "../text/Logged";
import { Sentence } from "../text/Sentence";
import { Ago } from "../text/times";
import { AskButton } from "../ui/AskButton";
import { Badge, Notice } from "../ui/feedback";
import { ReasonField } from "../ui/fields";
import { Icon } from "../ui/Icon";
import { Card } from "../ui/layout";
import { Table } from "../ui/Table";
import { ALL_REASONS, REASONS, toggled, USUAL_REASONS, type Reason } from "./model";

const askCount = (signal: AbortSignal) => getDeviationAlerts({ limit: 0 }, signal);
const useOpenCount = () => valueOf(useLive(askCount, 5))?.open ?? 0;

export function OpenDeviationCount() {
  const open = useOpenCount();
  if (open === 0) return null;
  return (
    <Badge tone="accent">
      {count(open)} <span className="visually-hidden">open</span>
    </Badge>
  );
}

export function DeviationAlertsHint() {
  const open = useOpenCount();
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

export function DeviationAlerts({ alerts }: { alerts: Schemas["DeviationAlert"][] }) {
  const open = alerts.filter(({ status }) => status === "open").map(({ id }) => id);
  const canAcknowledge = useCan("administer");
  if (alerts.length === 0) return null;
  return (
    <Card
      title="Deviation alerts"
      hint="A task changed its behaviour. This is no verdict on the evidence."
      action={
        canAcknowledge && open.length > 1 && <Acknowledge ids={open} label="Acknowledge all" />
      }
    >
      <Table label="Deviation alerts" columns={["Host", "What", "Times", "Last", ""]} empty="">
        {alerts.map((alert) => (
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
    </Card>
  );
}

function Acknowledge({ ids, label }: { ids: number[]; label: string }) {
  return (
    <AskButton
      label={label}
      look="compact"
      title={`Acknowledge ${plural(ids.length, "deviation alert")}`}
      verb="Acknowledge"
      onSubmit={(typed) =>
        acknowledgeDeviations({
          alerts: typed("ids").split(",").map(Number),
          reason: typed("reason"),
        })
      }
    >
      <p>This says that you have looked into it. If it happens again, a new alert opens.</p>
      <SeenAlerts ids={ids} />
      <ReasonField />
    </AskButton>
  );
}

/** Fixed when the dialog opens, so that nothing raised behind it is acknowledged unseen. */
function SeenAlerts({ ids }: { ids: number[] }) {
  const [seen] = useState(ids);
  return <input type="hidden" name="ids" value={seen.join()} />;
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
      <p className="muted">
        They go to the channels that take warnings. A deviation raises one if either its host or its
        set asks for it.
      </p>
    </AskButton>
  );
}
