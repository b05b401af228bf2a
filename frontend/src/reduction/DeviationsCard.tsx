import { useState } from "react";
import type { Schemas } from "../api/types";
import { Link } from "../routing/Link";
import { deviationLink } from "../routing/links";
import { count, plural } from "../text/format";
import { Logged } from "../text/Logged";
import { Sentence } from "../text/Sentence";
import { Moment } from "../text/times";
import { Badge } from "../ui/feedback";
import { Card } from "../ui/layout";
import { Table } from "../ui/Table";
import { REASONS, type Reason } from "./model";
import { Task } from "./Steps";

const FIRST_ROWS = 8;

export function ReasonBadge({ reason }: { reason: Reason }) {
  const { name, isRoutine } = REASONS[reason];
  return <Badge tone={isRoutine ? "neutral" : "accent"}>{name}</Badge>;
}

export function HostNames({ hosts }: { hosts: string[] }) {
  return hosts.length > 2 ? (
    plural(hosts.length, "host")
  ) : (
    <Logged variant="prose" text={hosts.join(", ")} />
  );
}

export function DeviationsCard({ groups, total }: Schemas["DeviationList"]) {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? groups : groups.slice(0, FIRST_ROWS);
  return (
    <Card
      title="Deviations"
      hint="Where a task left its templates. None was folded; like ones are counted together, over all time."
    >
      <Table
        label="Deviations"
        columns={["Kind", "What", "Host", "Times", "Last"]}
        empty="No task has left its templates."
      >
        {shown.map((group) => (
          <tr key={group.id}>
            <td className="unbroken">
              <ReasonBadge reason={group.reason} />
            </td>
            <td>
              <Link to={deviationLink(group.id)}>
                <Sentence text={group.summary} />
              </Link>
              <p className="muted small">
                <Task program={group.program} />
              </p>
            </td>
            <td>
              <HostNames hosts={group.hosts} />
            </td>
            <td>{count(group.count)}</td>
            <td className="unbroken">
              <Moment at={group.last} />
            </td>
          </tr>
        ))}
      </Table>
      {total > shown.length && (
        <footer className="row muted">
          {count(shown.length)} of {count(total)}.
          {showsAll ? (
            " Choose a host or a shorter time for the others."
          ) : (
            <button className="button compact" onClick={() => setShowsAll(true)}>
              Show more
            </button>
          )}
        </footer>
      )}
    </Card>
  );
}
