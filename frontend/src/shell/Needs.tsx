import type { ReactNode } from "react";
import type { Permission } from "../api/types";
import { Link } from "../routing/Link";
import { State } from "../ui/feedback";
import { useUser } from "../ui/session";

/** A page that not every role may see. */
export function Needs({ permission, page }: { permission: Permission; page: ReactNode }) {
  const { role, permissions } = useUser();
  if (permissions.includes(permission)) return page;
  return (
    <State icon="shield" tone="neutral" title={`This page is not for an ${role}`}>
      <p className="muted">An admin can change your role.</p>
      <Link to="/">Go to the overview</Link>
    </State>
  );
}
