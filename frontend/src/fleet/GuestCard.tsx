import type { Schemas } from "../api/types";
import { OUTSIDE_MEANING } from "../events/OutsideBadge";
import { Logged } from "../text/Logged";
import { Badge } from "../ui/feedback";
import { Card, Facts } from "../ui/layout";

const INTERCEPTS = new Map([
  ["selective", "The calls that can spread data"],
  ["hardware", "Every call, by hardware breakpoints"],
]);
const LOGS = new Map([
  ["changes", "The calls that change what holds classified data"],
  ["lists", "The calls that change what holds classified data, and the whole list after each"],
  ["calls", "Every call that it intercepts"],
]);

export function GuestCard(guest: Schemas["GuestCoverage"] & { classified: string[] }) {
  const { hypervisor, intercept, log, classified } = guest;
  return (
    <Card title="Observed from outside" hint="As its tracer last sealed it.">
      <div className="card-body stack">
        <p>{OUTSIDE_MEANING}</p>
        {log !== "calls" && (
          <div>
            <Badge tone="warning">Only changes are logged, and only for these paths</Badge>
          </div>
        )}
        <Facts
          of={{
            Hypervisor: <Logged variant="prose" text={hypervisor} />,
            Intercepts: INTERCEPTS.get(intercept) ?? <Logged text={intercept} />,
            Logs: LOGS.get(log) ?? <Logged text={log} />,
          }}
        />
        {classified.length > 0 && (
          <ol className="code-block rule-lines" tabIndex={0} aria-label="Classified paths">
            {classified.map((path, position) => (
              <li key={position}>
                <Logged text={path} />
              </li>
            ))}
          </ol>
        )}
      </div>
    </Card>
  );
}
