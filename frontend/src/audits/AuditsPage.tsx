import type { ReactNode } from "react";
import { address } from "../api/address";
import { navigate, useParameters } from "../routing/location";
import { PageHeading } from "../ui/PageHeading";
import { Segmented } from "../ui/Segmented";
import { useTitle } from "../ui/useTitle";
import { OverviewTab } from "./OverviewTab";
import { PlannerTab } from "./planner/PlannerTab";
import { ReplicasTab } from "./ReplicasTab";
import { ResultsTab } from "./ResultsTab";
import "./audits.css";

const TABS: { value: string; label: string; about: string; contents: ReactNode }[] = [
  {
    value: "/audits",
    label: "Overview",
    about:
      "Hosts challenge each other and keep each other’s blocks, even while this server is down.",
    contents: <OverviewTab />,
  },
  {
    value: "/audits/results",
    label: "Results",
    about: "Each result is a sealed record in the log of the host that made the audit.",
    contents: <ResultsTab />,
  },
  {
    value: "/audits/replicas",
    label: "Replicas",
    about: "Peers keep encrypted copies of a host’s blocks, which only this server can read.",
    contents: <ReplicasTab />,
  },
  {
    value: "/audits/planner",
    label: "Planner",
    about: "How likely it is that an intruder with several hosts gets rid of a block unseen.",
    contents: <PlannerTab />,
  },
];

export function AuditsPage({ path }: { path: string }) {
  const tab = TABS.find(({ value }) => value === path);
  useTitle(`Audits: ${tab?.label.toLowerCase() ?? ""}`);
  const host = useParameters().get("host");
  const tabs = (
    <Segmented
      label="Part of the audits"
      value={path}
      options={TABS}
      onChange={(to) => navigate(address(to, { host }))}
    />
  );
  return (
    <div className="page compact live">
      <PageHeading title="Peer audits" actions={tabs}>
        {tab?.about}
      </PageHeading>
      {tab?.contents}
    </div>
  );
}
