import { address } from "../api/address";
import { exportUrl, type Criteria, type ExportFormat } from "../api/search";
import { PinButton } from "../cases/Pin";
import { ExhibitMenuItem } from "../exhibits/offers";
import { Link } from "../routing/Link";
import { SavedSearches } from "../saved/SavedSearches";
import { plural } from "../text/format";
import { Icon } from "../ui/Icon";
import { Menu, MenuItem } from "../ui/Menu";
import { useShortcut } from "../ui/useShortcut";
import { fieldsShown } from "./table/rows";
import { changeView, parametersOf, type View } from "./view";

const LONGEST_TITLE = 150;

interface Props {
  view: View;
  criteria: Criteria;
  /** Absent unless the search has run. */
  total: number | undefined;
}

/** What can be done with a search as a whole. */
export function Actions({ view, criteria, total }: Props) {
  const { query, from = "", to = "" } = criteria;
  const toggleTail = () => changeView({ tail: !view.tail, event: "" });
  useShortcut("t", toggleTail);
  // A case is read much later, when "the last hour" is another one.
  const fixed = address(
    "/search",
    parametersOf({ ...view, query, from, to, filters: [], event: "" }),
  );
  const title = Array.from(query.trim()).slice(0, LONGEST_TITLE).join("") || "All events";
  const file = (format: ExportFormat, column?: string[]) =>
    exportUrl({ ...criteria, format, column, order: view.order });

  return (
    <div className="row search-actions">
      <Link
        className="button"
        title="Look for a pasted list of addresses, domains and paths"
        to="/sweep"
      >
        <Icon name="list" />
        Sweep
      </Link>
      <SavedSearches />
      {!view.tail && (
        <>
          <PinButton item={{ kind: "search", address: fixed, title }} />
          <Menu label="Export" icon="download">
            <MenuItem
              download
              href={file("csv", fieldsShown(view.columns))}
              disabled={!total}
              hint="The chosen columns, safe to open in a spreadsheet"
            >
              CSV
            </MenuItem>
            <MenuItem download href={file("ecs")} disabled={!total} hint="Whole events, one a line">
              ECS JSON lines
            </MenuItem>
            <MenuItem
              download
              href={file("timesketch")}
              disabled={!total}
              hint="A timeline to import there"
            >
              Timesketch
            </MenuItem>
            <ExhibitMenuItem address={fixed} disabled={!total} />
            <p className="menu-note muted small" role="none">
              {total
                ? `Each has all ${plural(total, "matching event")}.`
                : "There are no results to export."}
            </p>
          </Menu>
        </>
      )}
      <button
        className="button"
        aria-pressed={view.tail}
        title="Show events as they arrive (t)"
        onClick={toggleTail}
      >
        <Icon name="pulse" />
        Live tail
      </button>
    </div>
  );
}
