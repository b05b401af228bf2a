import { Link } from "../routing/Link";
import { searchLink } from "../routing/links";
import { Logged } from "../text/Logged";
import { clause } from "../text/query";

interface Props {
  field: string;
  value: string;
  /** A further clause, for events that are about the value but do not spell it out. */
  or?: string;
}

/** A logged value that leads to every event which has it. */
export function SearchFor({ field, value, or }: Props) {
  const query = clause(field, value) + (or ? ` or ${or}` : "");
  return (
    <Link
      className="search-for"
      to={searchLink(query)}
      title="Search for this value"
      draggable={false}
    >
      <Logged text={value} />
    </Link>
  );
}
