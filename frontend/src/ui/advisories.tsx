/** What the alerts that bear on no verdict share: those on escapes, deviations and monitors. */
import { useState, type ReactNode } from "react";
import { count, plural } from "../text/format";
import { AskButton } from "./AskButton";
import { Badge } from "./feedback";
import { ReasonField } from "./fields";

export function OpenAdvisories({ open }: { open: number }) {
  if (open === 0) return null;
  return (
    <Badge tone="accent">
      {count(open)} <span className="visually-hidden">open</span>
    </Badge>
  );
}

interface Props {
  ids: number[];
  label: string;
  noun: string;
  send: (request: { alerts: number[]; reason: string }) => Promise<unknown>;
  /** What opens the next one. */
  children: ReactNode;
}

export function AcknowledgeAdvisories({ ids, label, noun, send, children }: Props) {
  return (
    <AskButton
      label={label}
      look="compact"
      title={`Acknowledge ${plural(ids.length, noun)}`}
      verb="Acknowledge"
      onSubmit={(typed) =>
        send({ alerts: typed("ids").split(",").map(Number), reason: typed("reason") })
      }
    >
      <p>This says that you have looked into it. {children}</p>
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
