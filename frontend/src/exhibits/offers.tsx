/** "Make an exhibit" on other pages, for the roles that may. */
import { Link } from "../routing/Link";
import { Icon } from "../ui/Icon";
import { MenuItem, MenuSeparator } from "../ui/Menu";
import { useCan } from "../ui/session";
import { newExhibitLink, type Source } from "./choice";

const PURPOSE = "Sealed records with their proofs, for an outsider to check";

export function ExhibitButton({ of }: { of: Source }) {
  if (!useCan("investigate")) return null;
  return (
    <Link className="button" title={PURPOSE} to={newExhibitLink(of)}>
      <Icon name="logs" />
      Make an exhibit
    </Link>
  );
}

/** The last item of a page's export menu. */
export function ExhibitMenuItem({ address, disabled }: { address: string; disabled?: boolean }) {
  if (!useCan("investigate")) return null;
  return (
    <>
      <MenuSeparator />
      <MenuItem href={newExhibitLink({ kind: "page", address })} disabled={disabled} hint={PURPOSE}>
        Make an exhibit
      </MenuItem>
    </>
  );
}
