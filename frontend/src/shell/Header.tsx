import { ImportButton } from "../imports/ImportButton";
import { Link } from "../routing/Link";
import { IconButton } from "../ui/IconButton";
import { setTheme, useTheme } from "../ui/theme";
import logo from "../ui/logo.svg";
import { Navigation } from "./Navigation";
import { Shortcuts } from "./Shortcuts";
import { UserMenu } from "./UserMenu";
import { ZonePicker } from "./ZonePicker";

export function Header() {
  const otherTheme = useTheme() === "dark" ? "light" : "dark";
  return (
    <header className="app-header">
      <Link to="/" className="brand">
        <img src={logo} alt="" />
        <span>Sealtrace</span>
      </Link>
      <Navigation />
      <div className="row header-tools">
        <ImportButton />
        <ZonePicker />
        <Shortcuts />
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
