import { useCallback } from "react";
import { getMonitors } from "../api/monitors";
import { useLive, valueOf } from "../api/useLive";
import { Link } from "../routing/Link";
import { monitorsLink, searchLink } from "../routing/links";
import { count } from "../text/format";
import { Logged } from "../text/Logged";
import { Card } from "../ui/layout";
import { Table } from "../ui/Table";
import { Hits, StateBadge } from "./MonitorTable";
import { Owner } from "./Owner";

const FIRST_ROWS = 6;

/** On a host's page, if it has had any. */
export function MonitorsCard({ log }: { log: string }) {
  const ask = useCallback(
    (signal: AbortSignal) => getMonitors({ log, state: "all", limit: FIRST_ROWS }, signal),
    [log],
  );
  const list = valueOf(useLive(ask, 5));
  if (!list?.total) return null;
  const all = <Link to={monitorsLink(log, "all")}>All {count(list.total)}, with their alerts</Link>;
  return (
    <Card title="Monitors" action={all}>
      <Table label="Monitors" columns={["Monitor", "Owner", "State", "Hits", "Lost"]} empty="">
        {list.monitors.map((monitor) => (
          <tr key={monitor.id}>
            <td>
              <Link to={searchLink(monitor.query)}>
                <Logged variant="prose" text={monitor.name} limit={40} />
              </Link>
            </td>
            <td className="unbroken">
              <Owner {...monitor} />
            </td>
            <td>
              <StateBadge {...monitor} />
            </td>
            <td>
              <Hits {...monitor} />
            </td>
            <td>{count(monitor.dropped + monitor.unsealed)}</td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}
