import type { ReactNode } from "react";
import { OpenCount } from "../alerts/OpenCount";
import { OpenEscapeCount } from "../classified/alerting";
import { OpenIncidentCount } from "../detections/Incidents";
import { useOpenMonitorAlerts } from "../monitors/alerting";
import { useOpenDeviations } from "../reduction/alerting";
import { Link } from "../routing/Link";
import { usePath } from "../routing/location";
import { count } from "../text/format";
import { OpenAdvisories } from "../ui/advisories";
import { Menu, MenuItem } from "../ui/Menu";
import { useSections } from "./sections";

const COUNTS: Record<string, ReactNode> = {
  "/detections": <OpenIncidentCount />,
  "/classified": <OpenEscapeCount />,
  "/alerts": <OpenCount />,
};

export function Navigation() {
  const here = `/${usePath().split("/")[1] ?? ""}`;
  const sections = useSections();
  const current = sections.find(({ to, also }) => here === to || here === also);
  const deviations = useOpenDeviations();
  const hits = useOpenMonitorAlerts();
  const label = deviations + hits ? `More ${count(deviations + hits)} open` : "More";
  const counts: typeof COUNTS = {
    ...COUNTS,
    "/reduction": <OpenAdvisories open={deviations} />,
    "/monitors": <OpenAdvisories open={hits} />,
  };
  const more = (
    <>
      More <OpenAdvisories open={deviations + hits} />
      <span className="caret" />
    </>
  );
  return (
    <nav aria-label="Sections">
      {sections
        .filter(({ isRare }) => !isRare)
        .map(({ to, name }) => (
          <Link
            key={to}
            to={to}
            className="button quiet"
            aria-current={to === current?.to ? "page" : undefined}
          >
            {name}
            {counts[to]}
          </Link>
        ))}
      <Menu label={label} face={more} look={current?.isRare ? "quiet current" : "quiet"}>
        {sections
          .filter(({ isRare }) => isRare)
          .map(({ to, name }) => (
            <MenuItem key={to} href={to}>
              {name} {counts[to]}
            </MenuItem>
          ))}
      </Menu>
    </nav>
  );
}
