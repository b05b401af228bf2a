/** Users whose monitors raise no alerts. */
import { addMute, getMutes, removeMute } from "../api/monitors";
import { useLive, valueOf } from "../api/useLive";
import { Logged } from "../text/Logged";
import { Sentence } from "../text/Sentence";
import { Ago } from "../text/times";
import { AskButton } from "../ui/AskButton";
import { ReasonField } from "../ui/fields";
import { Card } from "../ui/layout";
import { useCan } from "../ui/session";
import { Table } from "../ui/Table";

const whose = (owner: number | null) => (owner === null ? "every user but root" : `uid ${owner}`);

export function MuteButton({ host, owner }: { host: string; owner: number | null }) {
  if (!useCan("administer")) return null;
  return (
    <AskButton
      label="Mute"
      look="compact quiet"
      title={`Mute the monitors of ${whose(owner)}`}
      verb="Mute"
      onSubmit={(typed) =>
        addMute({ host: typed("everywhere") ? null : host, owner, reason: typed("reason") })
      }
    >
      <p>
        Those on <Logged variant="prose" text={host} /> will raise no alerts. Their hits are still
        sealed and counted.
      </p>
      <ReasonField />
      <label className="check">
        <input type="checkbox" name="everywhere" />
        On every host
      </label>
    </AskButton>
  );
}

export function MutesCard() {
  const mutes = valueOf(useLive(getMutes, 10))?.mutes;
  const isAdmin = useCan("administer");
  if (!mutes?.length) return null;
  return (
    <Card title="Muted" hint="These users’ monitors raise no alerts.">
      <Table label="Muted" columns={["Host", "Owner", "Reason", "By", ""]} empty="">
        {mutes.map(({ id, host, owner, reason, created_by: by, created_at: at }) => (
          <tr key={id}>
            <td>{host === null ? "every host" : <Logged variant="prose" text={host} />}</td>
            <td className="unbroken">{whose(owner)}</td>
            <td>
              <Sentence text={reason} />
            </td>
            <td className="unbroken">
              <Logged variant="prose" text={by} />, <Ago at={at} />
            </td>
            <td className="actions">
              {isAdmin && (
                <div className="row">
                  <AskButton
                    label="Unmute"
                    look="compact"
                    title={`Unmute the monitors of ${whose(owner)}`}
                    verb="Unmute"
                    onSubmit={() => removeMute(id)}
                  >
                    <p>Their next hit raises an alert. Earlier ones do not.</p>
                  </AskButton>
                </div>
              )}
            </td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}
