import { AlertPage } from "../alerts/AlertPage";
import { AlertsPage } from "../alerts/AlertsPage";
import { AuditsPage } from "../audits/AuditsPage";
import { CasePage } from "../cases/CasePage";
import { CasesPage } from "../cases/CasesPage";
import { DetectionsPage } from "../detections/DetectionsPage";
import { ClassificationPage } from "../classified/ClassificationPage";
import { ClassifiedPage } from "../classified/ClassifiedPage";
import { ExhibitPage } from "../exhibits/ExhibitPage";
import { ExhibitsPage } from "../exhibits/ExhibitsPage";
import { NewExhibitPage } from "../exhibits/NewExhibitPage";
import { AddHostPage } from "../fleet/AddHostPage";
import { FleetPage } from "../fleet/FleetPage";
import { HostPage } from "../fleet/HostPage";
import { GraphPage } from "../graph/GraphPage";
import { HomePage } from "../home/HomePage";
import { ImportsPage } from "../imports/ImportsPage";
import { ReportPage } from "../imports/ReportPage";
import { LedgerPage } from "../ledger/LedgerPage";
import { SessionsPage } from "../logins/SessionsPage";
import { MonitorsPage } from "../monitors/MonitorsPage";
import { AccountPage } from "../people/AccountPage";
import { PeoplePage } from "../people/PeoplePage";
import { DeviationPage } from "../reduction/DeviationPage";
import { ReductionPage } from "../reduction/ReductionPage";
import { SetPage } from "../reduction/SetPage";
import { Link } from "../routing/Link";
import { SearchPage } from "../search/SearchPage";
import { SettingsPage } from "../settings/SettingsPage";
import { SweepPage } from "../sweep/SweepPage";
import { State } from "../ui/feedback";
import { Needs } from "./Needs";

export function Page({ path }: { path: string }) {
  if (path === "/") return <HomePage />;
  if (path === "/search") return <SearchPage />;
  if (path === "/sweep") return <SweepPage />;
  if (path === "/trace" || path === "/diffusion") return <GraphPage />;
  if (path === "/classified") return <ClassifiedPage />;
  const classification = /^\/classified\/(\d{1,15})$/.exec(path)?.[1];
  if (classification) return <ClassificationPage id={Number(classification)} />;
  if (path === "/sessions") return <SessionsPage />;
  if (path === "/cases") return <CasesPage />;
  const caseId = /^\/cases\/(\d{1,15})$/.exec(path)?.[1];
  if (caseId) return <CasePage key={caseId} id={Number(caseId)} />;
  if (path === "/exhibits") return <ExhibitsPage />;
  if (path === "/exhibits/new") return <Needs permission="investigate" page={<NewExhibitPage />} />;
  const exhibit = /^\/exhibits\/(\d{1,15})$/.exec(path)?.[1];
  if (exhibit) return <ExhibitPage entry={Number(exhibit)} />;
  if (/^\/detections(\/rules|\/exceptions)?$/.test(path)) return <DetectionsPage path={path} />;
  if (path === "/imports") return <ImportsPage />;
  if (path === "/account") return <AccountPage />;
  if (path === "/people") return <Needs permission="administer" page={<PeoplePage />} />;
  if (path === "/fleet") return <FleetPage />;
  if (path === "/fleet/add") return <Needs permission="administer" page={<AddHostPage />} />;
  if (/^\/audits(\/results|\/replicas|\/planner)?$/.test(path)) return <AuditsPage path={path} />;
  if (path === "/alerts") return <AlertsPage />;
  if (path === "/ledger") return <Needs permission="read-ledger" page={<LedgerPage />} />;
  if (path === "/settings") return <Needs permission="administer" page={<SettingsPage />} />;
  if (path === "/monitors") return <MonitorsPage />;
  if (path === "/reduction") return <ReductionPage />;
  const set = /^\/reduction\/sets\/(\d{1,15})$/.exec(path)?.[1];
  if (set) return <SetPage id={Number(set)} />;
  const deviation = /^\/reduction\/deviations\/([0-9a-f]{16})$/.exec(path)?.[1];
  if (deviation) return <DeviationPage id={deviation} />;
  const log = /^\/fleet\/([0-9a-f]{64})$/.exec(path)?.[1];
  if (log) return <HostPage log={log} />;
  const alert = /^\/alerts\/(\d{1,15})$/.exec(path)?.[1];
  if (alert) return <AlertPage id={Number(alert)} />;
  const importId = /^\/imports\/([\w-]+)$/.exec(path)?.[1];
  if (importId) return <ReportPage id={importId} />;
  return (
    <State icon="search" title="There is no such page">
      <Link to="/">Go to the overview</Link>
    </State>
  );
}
