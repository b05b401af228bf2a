import { useCallback } from "react";
import { getChallenges } from "../api/fleet";
import { useLive } from "../api/useLive";
import { brief } from "../text/format";
import { Logged } from "../text/Logged";
import { Sentence } from "../text/Sentence";
import { Ago } from "../text/times";
import { Awaited, Badge } from "../ui/feedback";
import { Card } from "../ui/layout";
import { Table } from "../ui/Table";

const LISTED = 6;
const TONES = { pending: "accent", passed: "good", failed: "suspect" } as const;

export function ChallengesCard({ log }: { log: string }) {
  const answer = useLive(useCallback((signal: AbortSignal) => getChallenges(log, signal), [log]));
  return (
    <Card
      title="Latest challenges"
      hint="To pass, the host signs a fresh demand into its unbroken log."
    >
      <Awaited answer={answer}>
        {({ challenges }) => (
          <Table label="Challenges" columns={["Sent", "By", "Result", "Answer"]} empty="None yet.">
            {challenges.slice(0, LISTED).map(({ id, status, block, seconds, reason, ...sent }) => (
              <tr key={id}>
                <td>
                  <Ago at={sent.issued_at} />
                </td>
                <td className="muted unbroken">
                  {sent.on_demand ? <Logged variant="prose" text={sent.issued_by} /> : "the timer"}
                </td>
                <td>
                  <Badge tone={TONES[status]}>{status}</Badge>
                </td>
                <td>
                  {reason && <Sentence text={reason} />}
                  {block !== null &&
                    ` Block ${block}, within ${brief(Math.max(seconds ?? 0, 0.1))}`}
                </td>
              </tr>
            ))}
          </Table>
        )}
      </Awaited>
    </Card>
  );
}
