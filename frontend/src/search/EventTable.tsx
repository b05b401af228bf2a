import type { EventDocument } from "../api/types";
import { summarise } from "../events/fields";
import { FromTemplate, Until } from "../events/Reconstruction";
import { timestamp } from "../text/format";
import { Logged } from "../text/Logged";
import { Badge } from "../ui/feedback";
import { SelectableRow } from "../ui/SelectableRow";

interface Props {
  events: EventDocument[];
  selected: string;
  onSelect: (id: string) => void;
}

export function EventTable({ events, selected, onSelect }: Props) {
  const rows = events.map(summarise);
  const tabStop = rows.find(({ id }) => id === selected) ?? rows[0];
  return (
    <div className="scroll event-table">
      <table className="table selectable" aria-label="Events">
        <thead>
          <tr>
            <th>Time (UTC)</th>
            <th>Host</th>
            <th>User</th>
            <th>Process</th>
            <th>What happened</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <SelectableRow
              key={row.id}
              selected={row.id === selected}
              tabStop={row === tabStop}
              onSelect={() => onSelect(row.id)}
            >
              <td className="muted">
                <time>{timestamp(row.time)}</time>
                {row.reconstructed && <Until start={row.time} end={row.end} />}
              </td>
              <td>{row.host && <Logged variant="prose" text={row.host} />}</td>
              <td>{row.user && <Logged variant="prose" text={row.user} />}</td>
              <td>
                {row.process && <Logged text={row.process} />}{" "}
                <span className="muted small">{row.pid}</span>
              </td>
              <td>
                {row.failed && <Badge tone="warning">Failed</Badge>}
                {row.reconstructed && <Badge tone="warning">Reconstructed</Badge>}
                <Logged variant="prose" text={row.message} limit={400} />
                {row.reconstructed && <FromTemplate id={row.template} />}
              </td>
            </SelectableRow>
          ))}
        </tbody>
      </table>
    </div>
  );
}
