import { AlertLines } from "../alerts/AlertsCard";
import { address } from "../api/address";
import { getAlerts } from "../api/alerts";
import { getHosts } from "../api/fleet";
import { useLive, valueOf } from "../api/useLive";
import { Tiles } from "../fleet/Tiles";
import { Link } from "../routing/Link";
import { count } from "../text/format";
import { Card } from "../ui/layout";

const getWorstAlerts = (signal: AbortSignal) => getAlerts({ status: "open", limit: 3 }, signal);

/** Nothing, for those who only import logs and have no alert. */
export function FleetSummary() {
  const hosts = valueOf(useLive(getHosts, 5))?.hosts ?? [];
  const { alerts = [], total = 0 } = valueOf(useLive(getWorstAlerts)) ?? {};
  if (hosts.length === 0 && total === 0) return null;
  return (
    <div className="stack live">
      {hosts.length > 0 && <Tiles hosts={hosts} linkTo={(show) => address("/fleet", { show })} />}
      {total > 0 && (
        <Card title="Open alerts" action={<Link to="/alerts">See all {count(total)}</Link>}>
          <AlertLines alerts={alerts} withHosts />
        </Card>
      )}
    </div>
  );
}
