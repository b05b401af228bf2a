import { useState } from "react";
import { signOut } from "../api/client";
import { ImportButton } from "../imports/ImportButton";
import { Link } from "../routing/Link";
import { usePath } from "../routing/location";
import { Badge } from "../ui/feedback";
import { Icon } from "../ui/Icon";
import { IconButton } from "../ui/IconButton";
import logo from "./logo.svg";
import { setTheme, useTheme } from "./theme";

const SECTIONS = [
  { to: "/", name: "Overview", icon: "home" },
  { to: "/search", name: "Search", icon: "search" },
  { to: "/trace", name: "Trace", icon: "trace" },
  { to: "/diffusion", name: "Diffusion", icon: "diffusion" },
  { to: "/imports", name: "Imports", icon: "logs" },
] as const;

export function Header({ onSignedOut }: { onSignedOut: () => void }) {
  const section = `/${usePath().split("/")[1] ?? ""}`;
  const otherTheme = useTheme() === "dark" ? "light" : "dark";
  const [stillSignedIn, setStillSignedIn] = useState(false);
  return (
    <header className="app-header">
      <Link to="/" className="brand">
        <img src={logo} alt="" />
        Sealtrace
      </Link>
      <nav aria-label="Sections">
        {SECTIONS.map(({ to, name, icon }) => (
          <Link
            key={to}
            to={to}
            className="button quiet"
            aria-current={to === section ? "page" : undefined}
          >
            <Icon name={icon} />
            {name}
          </Link>
        ))}
      </nav>
      <div className="row">
        {stillSignedIn && (
          <span role="alert">
            <Badge tone="danger">Not signed out: the server does not answer</Badge>
          </span>
        )}
        <ImportButton />
        <IconButton
          icon={otherTheme === "dark" ? "moon" : "sun"}
          label={`Use the ${otherTheme} theme`}
          onClick={() => setTheme(otherTheme)}
        />
        <IconButton
          icon="signOut"
          label="Sign out"
          onClick={() => void signOut().then(onSignedOut, () => setStillSignedIn(true))}
        />
      </div>
    </header>
  );
}
