import { useState } from "react";
import { getSavedSearches } from "../api/savedSearches";
import { useLive, valueOf } from "../api/useLive";
import { Written } from "../cases/Written";
import { useParameters } from "../routing/location";
import { Menu, MenuItem, MenuSeparator } from "../ui/Menu";
import { useCan } from "../ui/session";
import { ManageDialog } from "./ManageDialog";
import { Outline } from "./Outline";
import { isSame, savable, savedLink } from "./parameters";
import { SaveDialog } from "./SaveDialog";
import "./saved.css";

const REFRESH_SECONDS = 30;

/** Opens the searches that the team has saved, and saves the one in the page's URL. */
export function SavedSearches() {
  const canChange = useCan("investigate");
  const answer = useLive(getSavedSearches, REFRESH_SECONDS);
  const searches = valueOf(answer)?.searches ?? [];
  const parameters = savable(useParameters());
  const [dialog, setDialog] = useState<"save" | "manage">();
  const close = () => setDialog(undefined);
  const absence = {
    loading: "Loading…",
    failed: "The saved searches did not load",
    ready: "Nobody has saved a search yet",
  }[answer.state];
  return (
    <>
      <Menu label="Saved searches" icon="bookmark" face="Saved">
        {canChange && (
          <>
            <MenuItem icon="plus" onSelect={() => setDialog("save")}>
              Save this search…
            </MenuItem>
            {searches.length > 0 && (
              <MenuItem icon="sliders" onSelect={() => setDialog("manage")}>
                Rename or delete…
              </MenuItem>
            )}
            <MenuSeparator />
          </>
        )}
        {searches.length === 0 && <MenuItem disabled>{absence}</MenuItem>}
        {searches.map((search) => (
          <MenuItem
            key={search.id}
            href={savedLink(search)}
            icon={isSame(search.parameters, parameters) ? "check" : "search"}
            hint={<Outline parameters={search.parameters} />}
          >
            <Written text={search.name} />
          </MenuItem>
        ))}
      </Menu>
      {dialog === "save" && (
        <SaveDialog parameters={parameters} searches={searches} onClose={close} />
      )}
      {dialog === "manage" && <ManageDialog searches={searches} onClose={close} />}
    </>
  );
}
