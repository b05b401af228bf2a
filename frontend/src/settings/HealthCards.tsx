import { useState } from "react";
import { VerdictBadge } from "../alerts/verdicts";
import { getDiagnosis, getScrub, scrub } from "../api/operations";
import type { Verification } from "../api/types";
import { useAction } from "../api/useAction";
import { useAnswer } from "../api/useAnswer";
import { useLive, valueOf } from "../api/useLive";
import { Verdict } from "../home/VerifyCard";
import { Advice } from "../text/Advice";
import { Ago } from "../text/times";
import { Awaited, Badge } from "../ui/feedback";
import { Failure } from "../ui/forms";
import { Card } from "../ui/layout";
import { ServerProgress } from "../ui/Progress";
import { Table } from "../ui/Table";

const TONES = { failed: "danger", warning: "warning", ok: "good" } as const;
const WORST_FIRST = Object.keys(TONES);

export function HealthCards() {
  return (
    <div className="columns">
      <DoctorCard />
      <ScrubCard />
    </div>
  );
}

function DoctorCard() {
  // Not live: it reads the whole database.
  const answer = useAnswer(getDiagnosis);
  const action = (
    <button className="button" onClick={answer.retry}>
      Check again
    </button>
  );
  return (
    <Card title="Doctor" hint="Quick checks of this server, as it was when asked." action={action}>
      <Awaited answer={answer}>
        {({ checks }) => (
          <Table label="Checks" columns={["Result", "Check", "Finding"]} empty="There are none.">
            {checks
              .toSorted((a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status))
              .map(({ name, status, message, remedy }, position) => (
                <tr key={position}>
                  <td>
                    <Badge tone={TONES[status]}>{status}</Badge>
                  </td>
                  <td className="unbroken">{name}</td>
                  <td>
                    <Advice text={message} />
                    <p className="muted">{remedy && <Advice text={remedy} />}</p>
                  </td>
                </tr>
              ))}
          </Table>
        )}
      </Awaited>
    </Card>
  );
}

function ScrubCard() {
  const status = valueOf(useLive(getScrub));
  const action = useAction();
  const [result, setResult] = useState<Verification>();
  const isRunning = action.busy || status?.running;
  const button = (
    <button
      className="button"
      disabled={isRunning}
      onClick={() => action.run(() => scrub().then(setResult))}
    >
      Scrub now
    </button>
  );
  return (
    <Card title="Scrub" action={button}>
      <div className="card-body stack">
        <p className="muted">
          It verifies all stored evidence again, and checks the search index against it. What it
          finds becomes alerts.
        </p>
        {status?.finished_at && status.verdict ? (
          <p className="row">
            The last one ended <Ago at={status.finished_at} />{" "}
            <VerdictBadge verdict={status.verdict} />
          </p>
        ) : (
          status && <p>None has run to its end yet.</p>
        )}
        {isRunning ? (
          <ServerProgress fallback="Scrubbing" />
        ) : (
          result && <Verdict verification={result} />
        )}
        <Failure message={action.error?.message} />
      </div>
    </Card>
  );
}
