import type { User } from "../api/types";
import { moment, toSecond } from "../text/format";
import { zoneLabel } from "../text/zone";
import { Badge, type Tone } from "../ui/feedback";
import { useUser } from "../ui/session";

export type Deed = "role" | "reset" | "disable" | "enable";

const STATUSES: Record<User["status"], [Tone, string]> = {
  active: ["good", "active"],
  invited: ["accent", "link not used yet"],
  "no-access": ["warning", "cannot sign in"],
  disabled: ["neutral", "disabled"],
};

interface Props {
  users: User[];
  onAsk: (deed: Deed, user: User) => void;
}

export function UserTable({ users, onAsk }: Props) {
  const ownName = useUser().name;
  if (users.length === 0) {
    return (
      <p className="card-body muted">
        There are none yet. Only whoever can read the data folder gets in.
      </p>
    );
  }
  return (
    <div className="people-table">
      <table className="table" aria-label="Accounts">
        <thead>
          <tr>
            <th>Name</th>
            <th>Role</th>
            <th>Status</th>
            <th>Signs in by</th>
            <th>Last sign-in ({zoneLabel()})</th>
            <th aria-label="Actions" />
          </tr>
        </thead>
        <tbody>
          {users.map((user) => (
            <tr key={user.name} className={user.status === "disabled" ? "muted" : undefined}>
              <td>
                {user.name} {user.name === ownName && <span className="muted">(you)</span>}
              </td>
              <td>{user.role ?? "none"}</td>
              <td title={user.link_expires_at ? `Until ${moment(user.link_expires_at)}` : ""}>
                <Badge tone={STATUSES[user.status][0]}>{STATUSES[user.status][1]}</Badge>
              </td>
              <td title={user.issuer ?? ""}>{user.issuer ? "Single sign-on" : "Password"}</td>
              <td>{user.signed_in_at ? <time>{toSecond(user.signed_in_at)}</time> : "Never"}</td>
              <td className="number">
                {deeds(user, user.name === ownName).map(([deed, words]) => (
                  <button key={deed} className="button compact" onClick={() => onAsk(deed, user)}>
                    {words}
                  </button>
                ))}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function deeds({ status, issuer }: User, isOwn: boolean): [Deed, string][] {
  if (status === "disabled") return [["enable", "Enable"]];
  const offered: [Deed, string][] = [];
  if (!issuer && !isOwn)
    offered.push(["reset", status === "active" ? "Reset password" : "New link"]);
  if (!issuer) offered.push(["role", "Change role"]);
  return [...offered, ["disable", "Disable"]];
}
