import { holdCase, releaseCase, type CaseDetail } from "../api/cases";
import type { Schemas } from "../api/types";
import { Link } from "../routing/Link";
import { caseLink } from "../routing/links";
import { plural } from "../text/format";
import { Moment } from "../text/times";
import { AskButton } from "../ui/AskButton";
import { Badge } from "../ui/feedback";
import { ReasonField } from "../ui/fields";
import { Icon } from "../ui/Icon";
import { Card } from "../ui/layout";
import { useCan } from "../ui/session";
import { Table } from "../ui/Table";
import { Person } from "./Person";
import { Written } from "./Written";

type CaseHold = Schemas["CaseHold"];

const extent = ({ blocks, logs }: CaseHold) =>
  `${plural(blocks, "block")} of ${plural(logs, "log")}`;

export function HeldBadge() {
  return (
    <Badge tone="good">
      <Icon name="shieldCheck" />
      Held
    </Badge>
  );
}

export function HoldCard({ of: { hold } }: { of: CaseDetail }) {
  const [canRelease, canHold] = [useCan("administer"), useCan("investigate")];
  const { released, blocks } = hold;
  return (
    <Card
      title="Evidence"
      subject={released ? <Badge tone="warning">Released</Badge> : blocks > 0 && <HeldBadge />}
      action={
        released
          ? canHold && <HoldButton hold={hold} />
          : canRelease && <ReleaseButton hold={hold} />
      }
    >
      <div className="card-body stack tight">
        {released ? (
          <>
            <p>Retention may now delete what this case cites.</p>
            <p className="muted">
              Released by <Person actor={released.by} /> at <Moment at={released.at} />:{" "}
              <Written text={released.reason} />
            </p>
          </>
        ) : blocks > 0 ? (
          <>
            <p>Retention spares {extent(hold)} for this case.</p>
            <p className="muted">Closing the case does not end that. An admin can release it.</p>
          </>
        ) : (
          <p className="muted">Whatever is pinned here is kept from pruning.</p>
        )}
      </div>
    </Card>
  );
}

/** For the admin's list of holds. */
export function CaseHolds({ holds }: { holds: CaseHold[] }) {
  if (holds.length === 0) return null;
  return (
    <Card title="Held by cases" hint="A case keeps the blocks that its pins cite.">
      <Table label="Cases that hold evidence" columns={["Case", "Holds", ""]} empty="">
        {holds.map((hold) => (
          <tr key={hold.case}>
            <td>
              <Link to={caseLink(hold.case)}>
                <Written text={hold.title} />
              </Link>{" "}
              {hold.is_closed && <Badge>Closed</Badge>}
            </td>
            <td>{extent(hold)}</td>
            <td className="actions">
              <div className="row">
                <ReleaseButton hold={hold} />
              </div>
            </td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}

function ReleaseButton({ hold }: { hold: CaseHold }) {
  if (hold.blocks === 0) return null;
  return (
    <AskButton
      label="Release…"
      look="compact"
      title={`Release the evidence of case ${hold.case}`}
      verb="Release the evidence"
      onSubmit={(typed) => releaseCase(hold.case, typed("reason"))}
    >
      <p>
        The next pruning deletes for good whatever only this case has spared. Its pins and notes
        stay, but a pruned event can no longer be read or proved.
      </p>
      {!hold.is_closed && <p>This case is not closed.</p>}
      <ReasonField />
    </AskButton>
  );
}

function HoldButton({ hold }: { hold: CaseHold }) {
  return (
    <AskButton
      label="Hold again…"
      look="compact"
      title="Hold this case’s evidence again"
      verb="Hold the evidence"
      onSubmit={() => holdCase(hold.case)}
    >
      <p>What its pins cite is kept from pruning again. What was pruned meanwhile stays gone.</p>
    </AskButton>
  );
}
