import { GraphPage } from "../graph/GraphPage";
import { HomePage } from "../home/HomePage";
import { ImportsPage } from "../imports/ImportsPage";
import { ReportPage } from "../imports/ReportPage";
import { AccountPage } from "../people/AccountPage";
import { PeoplePage } from "../people/PeoplePage";
import { Link } from "../routing/Link";
import { SearchPage } from "../search/SearchPage";
import { State } from "../ui/feedback";
import { Needs } from "./Needs";

export function Page({ path }: { path: string }) {
  if (path === "/") return <HomePage />;
  if (path === "/search") return <SearchPage />;
  if (path === "/trace" || path === "/diffusion") return <GraphPage />;
  if (path === "/imports") return <ImportsPage />;
  if (path === "/account") return <AccountPage />;
  if (path === "/people") return <Needs permission="administer" page={<PeoplePage />} />;
  const importId = /^\/imports\/([\w-]+)$/.exec(path)?.[1];
  if (importId) return <ReportPage id={importId} />;
  return (
    <State icon="search" title="There is no such page">
      <Link to="/">Go to the overview</Link>
    </State>
  );
}
