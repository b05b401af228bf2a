import { address } from "../api/address";
import { rollOut } from "../api/reduction";
import type { Schemas } from "../api/types";
import { Link } from "../routing/Link";
import { hostLink, setLink } from "../routing/links";
import { Advice } from "../text/Advice";
import { count, plural } from "../text/format";
import { Logged } from "../text/Logged";
import { Sentence } from "../text/Sentence";
import { AskButton } from "../ui/AskButton";
import { Badge, type Tone } from "../ui/feedback";
import { useCan } from "../ui/session";
import { Table } from "../ui/Table";
import { WatchButton } from "./alerting";
import { percent, saved, type Rollout } from "./model";

const STATES: Record<Rollout["state"], [name: string, tone: Tone, advice?: string]> = {
  none: ["No templates", "neutral"],
  active: ["Active", "good"],
  inactive: ["Inactive", "warning", "Loaded, but root has switched them off."],
  sending: ["On its way", "accent", "The agent has not taken the offer yet."],
  "needs-consent": [
    "Waits for root",
    "warning",
    "Run `sealtrace-agent templates load --offered` there.",
  ],
  refused: ["Refused", "danger"],
  unconfirmed: [
    "Not yet sealed",
    "accent",
    "The agent took the offer, but no sealed act shows it.",
  ],
  overridden: ["Changed on the host", "warning", "What it has differs from the offer."],
  unsupported: ["Cannot take templates", "warning", "Upgrade its agent, or keep it running."],
};

export function SetName({ set, merge }: { set: number | null; merge: boolean }) {
  return (
    <>
      {set ? <Link to={setLink(set)}>Set {set}</Link> : "A file of its own"}
      {merge && ", merging"}
    </>
  );
}

export function WithdrawButton({ hosts, look }: { hosts: Rollout[]; look?: string }) {
  return (
    <AskButton
      label="Withdraw"
      look={look}
      title={`Withdraw the templates of ${plural(hosts.length, "host")}`}
      verb="Withdraw"
      onSubmit={() => rollOut({ set: null, hosts: hosts.map(({ log }) => log) })}
    >
      <p>Every call is then logged in full again. What was folded stays searchable.</p>
    </AskButton>
  );
}

interface Props {
  hosts: Rollout[];
  /** With these, hosts that were only imported are listed too. */
  savings?: Schemas["HostSavings"][];
  empty: string;
}

export function HostsTable({ hosts, savings, empty }: Props) {
  const isAdmin = useCan("administer");
  const measured = new Map(savings?.map((it) => [it.host, it]));
  const enrolled = new Set(hosts.map(({ host }) => host));
  const imported = (savings ?? []).filter(({ host }) => !enrolled.has(host));
  const figures = (host: string) => savings && <Figures of={measured.get(host)} />;
  const columns = savings ? ["Hit rate", "Events folded", "Saved"] : [];
  return (
    <Table
      label="Hosts"
      columns={["Host", "State", "Offered", "Sealed as loaded", ...columns, ""]}
      empty={empty}
    >
      {[
        ...hosts.map((it) => {
          const { host, log, offer, sealed, error } = it;
          const [name, tone, advice] = STATES[it.state];
          const loaded = sealed?.act === "unload" ? null : sealed;
          return (
            <tr key={log}>
              <td className="unbroken">
                <Link to={hostLink(log)}>
                  <Logged variant="prose" text={host} />
                </Link>
              </td>
              <td>
                <Badge tone={tone}>{name}</Badge>
                {(error ?? advice) && (
                  <p className="muted small">
                    {error ? (
                      <Sentence text={`The agent says: ${error}`} />
                    ) : (
                      <Advice text={advice ?? ""} />
                    )}
                  </p>
                )}
              </td>
              <td>{offer && (offer.set ? <SetName {...offer} /> : "Withdrawal")}</td>
              <td>{loaded && <SetName {...loaded} />}</td>
              {figures(host)}
              <td className="actions">
                <div className="row">
                  {isAdmin && (offer ? offer.set !== null : loaded) && (
                    <WithdrawButton hosts={[it]} look="compact" />
                  )}
                  <WatchButton
                    subject={{ host }}
                    reasons={it.alert_on}
                    bySet={it.set_alerts_on.length > 0}
                    look="compact"
                  />
                </div>
              </td>
            </tr>
          );
        }),
        ...imported.map(({ host }) => (
          <tr key={`imported ${host}`}>
            <td>
              <Logged variant="prose" text={host} />
            </td>
            <td colSpan={3} className="muted">
              Imported, or no longer in service
            </td>
            {figures(host)}
            <td />
          </tr>
        )),
      ]}
    </Table>
  );
}

function Figures({ of }: { of: Schemas["HostSavings"] | undefined }) {
  if (!of) return <td colSpan={3} />;
  return (
    <>
      <td>{percent(of.hit_rate)}</td>
      <td>
        <Link to={address("/reduction", { host: of.host })} title="Its templates and deviations">
          {count(of.events)}
        </Link>
      </td>
      <td className="unbroken">{saved(of.bytes_saved, of.is_estimate)}</td>
    </>
  );
}
