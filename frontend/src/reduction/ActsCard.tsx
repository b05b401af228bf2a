import { useCallback } from "react";
import { address } from "../api/address";
import { getActs } from "../api/reduction";
import { useLive, valueOf } from "../api/useLive";
import { Link } from "../routing/Link";
import { Moment } from "../text/times";
import { Card } from "../ui/layout";
import { Table } from "../ui/Table";
import { SetName } from "./Hosts";

const SHOWN = 10;
const ACTS = {
  load: "Loaded",
  activate: "Activated",
  deactivate: "Deactivated",
  unload: "Unloaded",
  resume: "Started with",
};
const ACTORS = { root: "Root", server: "This server’s offer", agent: "The agent" };

export function ActsCard({ log, host }: { log: string; host: string }) {
  const answer = useLive(
    useCallback((signal: AbortSignal) => getActs(log, signal), [log]),
    5,
  );
  const acts = valueOf(answer)?.acts ?? [];
  if (acts.length === 0) return null;
  return (
    <Card
      title="Templates"
      hint="The latest acts that the host sealed, by its own clock."
      action={<Link to={address("/reduction", { host })}>What they save</Link>}
    >
      <Table label="Sealed acts" columns={["Time", "Act", "Templates", "By", "Block"]} empty="">
        {acts.slice(0, SHOWN).map((act, position) => (
          <tr key={position}>
            <td>
              <Moment at={act.time} />
            </td>
            <td>{ACTS[act.act]}</td>
            <td title={act.sha256 ?? undefined}>{act.sha256 && <SetName {...act} />}</td>
            <td>
              {ACTORS[act.by]}
              {act.login_uid !== null && ` (login uid ${act.login_uid})`}
            </td>
            <td>{act.block}</td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}
