import { useId, useRef } from "react";
import { signOut } from "../api/people";
import { useAction } from "../api/useAction";
import { ROLES } from "../people/roles";
import { Link } from "../routing/Link";
import { Badge, Notice } from "../ui/feedback";
import { Icon } from "../ui/Icon";
import { useCan, useSession } from "../ui/session";

export function UserMenu() {
  const { user, refresh } = useSession();
  const isAdmin = useCan("administer");
  const id = useId();
  const menu = useRef<HTMLDivElement>(null);
  const leaving = useAction();
  return (
    <>
      <button className="button quiet user-button" popoverTarget={id} title="Your account">
        <Icon name="user" />
        <span>{user.name}</span>
        <Badge>{user.role}</Badge>
      </button>
      <div id={id} ref={menu} popover="auto" className="user-menu">
        <p className="stack tight">
          <strong>{user.method === "link" ? "The data folder’s owner" : user.name}</strong>
          <span className="muted small">{ROLES[user.role]}</span>
        </p>
        <div onClick={() => menu.current?.hidePopover()}>
          <Link to="/account" className="button quiet">
            <Icon name="user" />
            Account and API tokens
          </Link>
          {isAdmin && (
            <Link to="/people" className="button quiet">
              <Icon name="users" />
              People
            </Link>
          )}
        </div>
        <button className="button quiet" onClick={() => leaving.run(() => signOut().then(refresh))}>
          <Icon name="signOut" />
          Sign out
        </button>
        {leaving.error && (
          <Notice tone="danger">Not signed out: the server does not answer.</Notice>
        )}
      </div>
    </>
  );
}
