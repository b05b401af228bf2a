import type { Schemas } from "../api/types";
import { Link } from "../routing/Link";
import { setLink } from "../routing/links";
import { count, plural } from "../text/format";
import { Logged } from "../text/Logged";
import { Sentence } from "../text/Sentence";
import { Ago } from "../text/times";
import { Badge } from "../ui/feedback";
import { Card } from "../ui/layout";
import { Table } from "../ui/Table";

export function SetStatus({ set: { reviewed_at, hosts } }: { set: Schemas["SetSummary"] }) {
  if (hosts > 0) return <Badge tone="good">Offered to {plural(hosts, "host")}</Badge>;
  return reviewed_at ? <Badge>Approved</Badge> : <Badge tone="warning">Not reviewed</Badge>;
}

export function SetsCard({ sets }: Schemas["SetList"]) {
  return (
    <Card title="Template sets" hint="A set never changes. A host has one at a time.">
      <Table
        label="Template sets"
        columns={["Set", "Name", "Programs", "Templates", "Status", "Made"]}
        empty="None yet. An admin learns one from a host’s history, or uploads a file."
      >
        {sets.map((set) => (
          <tr key={set.id}>
            <td>{set.id}</td>
            <td>
              <Link to={setLink(set.id)}>
                <Sentence text={set.name} />
              </Link>
            </td>
            <td>
              <Logged text={set.programs.join(" ")} limit={60} />
            </td>
            <td>{count(set.template_count)}</td>
            <td>
              <SetStatus set={set} />
            </td>
            <td className="unbroken">
              <Ago at={set.created_at} />
            </td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}
