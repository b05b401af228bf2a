import { OpenCount } from "../alerts/OpenCount";
import type { Permission } from "../api/types";
import { ImportButton } from "../imports/ImportButton";
import { OpenDeviationCount } from "../reduction/alerting";
import { Link } from "../routing/Link";
import { usePath } from "../routing/location";
import { Icon, type IconName } from "../ui/Icon";
import { IconButton } from "../ui/IconButton";
import logo from "./logo.svg";
import { useUser } from "./session";
import { setTheme, useTheme } from "./theme";
import { UserMenu } from "./UserMenu";

const SECTIONS: { to: string; name: string; icon: IconName; needs?: Permission }[] = [
  { to: "/", name: "Overview", icon: "home" },
  { to: "/search", name: "Search", icon: "search" },
  { to: "/trace", name: "Trace", icon: "trace" },
  { to: "/diffusion", name: "Diffusion", icon: "diffusion" },
  { to: "/imports", name: "Imports", icon: "logs" },
  { to: "/fleet", name: "Fleet", icon: "hosts" },
  { to: "/reduction", name: "Reduction", icon: "pulse" },
  { to: "/alerts", name: "Alerts", icon: "bell" },
  { to: "/ledger", name: "Ledger", icon: "book", needs: "read-ledger" },
  { to: "/settings", name: "Settings", icon: "sliders", needs: "administer" },
];

export function Header() {
  const section = `/${usePath().split("/")[1] ?? ""}`;
  const otherTheme = useTheme() === "dark" ? "light" : "dark";
  const { permissions } = useUser();
  const sections = SECTIONS.filter(({ needs }) => !needs || permissions.includes(needs));
  return (
    <header className="app-header">
      <Link to="/" className="brand">
        <img src={logo} alt="" />
        Sealtrace
      </Link>
      <nav aria-label="Sections">
        {sections.map(({ to, name, icon }) => (
          <Link
            key={to}
            to={to}
            className="button quiet"
            aria-current={to === section ? "page" : undefined}
          >
            <Icon name={icon} />
            {name}
            {to === "/alerts" && <OpenCount />}
            {to === "/reduction" && <OpenDeviationCount />}
          </Link>
        ))}
      </nav>
      <div className="row">
        <ImportButton />
        <IconButton
          icon={otherTheme === "dark" ? "moon" : "sun"}
          label={`Use the ${otherTheme} theme`}
          onClick={() => setTheme(otherTheme)}
        />
        <UserMenu />
      </div>
    </header>
  );
}
