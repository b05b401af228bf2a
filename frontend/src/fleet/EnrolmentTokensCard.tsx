import { getEnrolmentTokens, revokeEnrolmentToken } from "../api/fleet";
import { useLive } from "../api/useLive";
import { count } from "../text/format";
import { Logged } from "../text/Logged";
import { Moment } from "../text/times";
import { AskButton } from "../ui/AskButton";
import { Awaited, Badge } from "../ui/feedback";
import { Card } from "../ui/layout";
import { Table } from "../ui/Table";

const COLUMNS = ["Token", "Status", "Used", "Expires", "Made by", "Note", ""];
const SPENT_LISTED = 20;

export function EnrolmentTokensCard() {
  return (
    <Card title="Enrolment tokens" hint="All that can still be used, and the latest of the rest.">
      <Awaited answer={useLive(getEnrolmentTokens)}>
        {({ tokens }) => (
          <Table label="Enrolment tokens" columns={COLUMNS} empty="None has been made yet.">
            {tokens
              .filter(({ status }, position) => status === "usable" || position < SPENT_LISTED)
              .map(({ id, status, used, uses, note, ...token }) => (
                <tr key={id}>
                  <td>{id}</td>
                  <td>
                    <Badge tone={status === "usable" ? "accent" : "neutral"}>
                      {status.replace("-", " ")}
                    </Badge>
                  </td>
                  <td className="unbroken">{`${count(used)} of ${count(uses)}`}</td>
                  <td>
                    <Moment at={token.expires_at} />
                  </td>
                  <td className="unbroken">
                    <Logged variant="prose" text={token.created_by} />
                  </td>
                  <td>{note && <Logged variant="prose" text={note} />}</td>
                  <td className="actions">
                    <div className="row">
                      {status === "usable" && (
                        <AskButton
                          label="Revoke…"
                          look="compact"
                          title={`Revoke token ${id}`}
                          verb="Revoke the token"
                          onSubmit={() => revokeEnrolmentToken(id)}
                        >
                          <p>It enrols no more hosts. Those that it has enrolled carry on.</p>
                        </AskButton>
                      )}
                    </div>
                  </td>
                </tr>
              ))}
          </Table>
        )}
      </Awaited>
    </Card>
  );
}
