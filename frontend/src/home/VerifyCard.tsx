import { useState } from "react";
import { VERDICTS } from "../alerts/verdicts";
import { verify } from "../api/client";
import type { Verification } from "../api/types";
import { asError } from "../api/useAnswer";
import { plural } from "../text/format";
import { Sentence } from "../text/Sentence";
import { Notice } from "../ui/feedback";
import { Icon } from "../ui/Icon";
import { Card } from "../ui/layout";
import { ServerProgress } from "../ui/Progress";
import { FindingDetails } from "./FindingDetails";

export function VerifyCard() {
  const [outcome, setOutcome] = useState<Verification | Error | "running">();
  function run() {
    setOutcome("running");
    verify().then(setOutcome, (thrown: unknown) => setOutcome(asError(thrown)));
  }
  const action = (
    <button className="button" disabled={outcome === "running"} onClick={run}>
      <Icon name="shieldCheck" />
      Verify
    </button>
  );
  return (
    <Card title="Evidence" action={action}>
      <div className="card-body stack" aria-live="polite">
        {outcome === undefined ? (
          <p className="muted">
            Check every stored block against its seal, and that none is missing or out of order.
          </p>
        ) : outcome === "running" ? (
          <ServerProgress fallback="Verifying" />
        ) : outcome instanceof Error ? (
          <Notice tone="danger">
            <Sentence text={outcome.message} />
          </Notice>
        ) : (
          <Verdict verification={outcome} />
        )}
      </div>
    </Card>
  );
}

export function Verdict({
  verification: { verdict, blocks, findings, notes },
}: {
  verification: Verification;
}) {
  const { name, tone, meaning } = VERDICTS[verdict];
  return (
    <>
      <Notice tone={tone}>
        <strong>{name}</strong>
        <p>
          {meaning} {plural(blocks, "block")} checked.
        </p>
      </Notice>
      {findings.length > 0 && (
        <ol aria-label="Findings">
          {findings.map((finding, position) => (
            <FindingDetails key={position} finding={finding} />
          ))}
        </ol>
      )}
      {notes.map((note) => (
        <p key={note} className="muted small">
          <Sentence text={note} />
        </p>
      ))}
    </>
  );
}
