import { Link } from "../routing/Link";
import { useCan } from "../ui/session";

export function WaysToMake() {
  if (!useCan("investigate")) return <p className="muted">An analyst or an admin can make one.</p>;
  return (
    <p className="muted">
      Choose “Make an exhibit” in a <Link to="/cases">case</Link>, or under Export in a{" "}
      <Link to="/search">search</Link> or a <Link to="/trace">graph</Link>. To prove that nothing
      was left out, choose it on the page of a <Link to="/fleet">host</Link> or an{" "}
      <Link to="/imports">import</Link>.
    </p>
  );
}
