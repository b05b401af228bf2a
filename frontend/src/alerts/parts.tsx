import { useState, type ReactNode } from "react";
import { acknowledge } from "../api/alerts";
import type { Alert } from "../api/types";
import { refreshLive } from "../api/useLive";
import { Link } from "../routing/Link";
import { hostLink } from "../routing/links";
import { plural } from "../text/format";
import { Sentence } from "../text/Sentence";
import { Ask } from "../ui/dialogs";
import { Badge } from "../ui/feedback";
import { ReasonField } from "../ui/fields";
import { Icon } from "../ui/Icon";

/** Whom an alert is about. */
export function Subject({ host, log }: { host: string | null; log: string | null }) {
  if (!log) return <span>This server</span>;
  return (
    <Link to={hostLink(log)}>
      <Sentence text={host ?? `Log ${log.slice(0, 12)}`} />
    </Link>
  );
}

export function AlertStatus({ alert: { status, ended_at } }: { alert: Alert }) {
  if (status !== "open") {
    return (
      <Badge>
        <Icon name="check" />
        {status === "cleared" ? "Cleared" : "Acknowledged"}
      </Badge>
    );
  }
  return <Badge tone="accent">{ended_at ? "Open, but over" : "Open"}</Badge>;
}

interface AcknowledgeProps {
  alerts: Alert[];
  children: ReactNode;
}

export function AcknowledgeButton({ alerts, children }: AcknowledgeProps) {
  // Fixed when the dialog opens, so that nothing that happens behind it is acknowledged unseen.
  const [seen, setSeen] = useState<Alert[]>();
  async function submit(reason: string) {
    await acknowledge({ reason, alerts: (seen ?? []).map(({ id, count }) => ({ id, count })) });
    setSeen(undefined);
    refreshLive();
  }
  return (
    <>
      <button
        className="button primary"
        disabled={alerts.length === 0}
        onClick={() => setSeen(alerts)}
      >
        <Icon name="check" />
        {children}
      </button>
      {seen && (
        <Ask
          title={`Acknowledge ${plural(seen.length, "alert")}`}
          verb="Acknowledge"
          onSubmit={(typed) => submit(typed("reason"))}
          onClose={() => setSeen(undefined)}
        >
          <p>
            This says that you have looked into it. It deletes nothing and changes no verdict on the
            evidence. If it happens again, a new alert opens.
          </p>
          <ReasonField />
        </Ask>
      )}
    </>
  );
}
