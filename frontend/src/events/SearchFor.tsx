import { Link } from "../routing/Link";
import { searchLink } from "../routing/links";
import { Logged } from "../text/Logged";
import { clause } from "../text/query";

/** A logged value that leads to every event which has it. */
export function SearchFor({ field, value }: { field: string; value: string }) {
  return (
    <Link
      className="search-for"
      to={searchLink(clause(field, value))}
      title="Search for this value"
      draggable={false}
    >
      <Logged text={value} />
    </Link>
  );
}
