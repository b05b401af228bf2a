import { useCallback, useState } from "react";
import { getCoreRuns, type CoreRun } from "../api/attestation";
import type { Schemas } from "../api/types";
import { useLive, valueOf } from "../api/useLive";
import { AssuranceBadge } from "../events/Proof";
import { Link } from "../routing/Link";
import { Advice } from "../text/Advice";
import { blockSpan } from "../text/format";
import { Logged } from "../text/Logged";
import { Moment } from "../text/times";
import { Awaited, Notice } from "../ui/feedback";
import { Card, Facts } from "../ui/layout";
import { PageTurner } from "../ui/PageTurner";
import { useCan } from "../ui/session";
import { AcceptButton, RunState } from "./parts";

const PLATFORMS: Record<NonNullable<CoreRun["platform"]>, string> = {
  process: "a locked-down process",
  "sgx-simulation": "the SDK’s simulation of SGX",
  sgx: "SGX",
};

const STARTS: Record<NonNullable<CoreRun["start"]>, string> = {
  initialised: "started afresh",
  resumed: "resumed from its sealed state",
  "state-missing": "found no sealed state",
  "state-damaged": "found its sealed state damaged",
  "state-stale": "found its sealed state stale",
};

/** Why a host's blocks have the assurance that they have, run by run. */
export function RunsCard({ log }: { log: string }) {
  const [before, setBefore] = useState<number | null>(null);
  const answer = useLive(
    useCallback(
      (signal: AbortSignal) => getCoreRuns(log, { before, limit: 5 }, signal),
      [log, before],
    ),
    5,
  );
  const next = valueOf(answer)?.next ?? null;
  return (
    <Card
      title="Attestation"
      hint="Each start of a trusted core is judged by itself."
      action={useCan("administer") && <Link to="/settings?tab=attestation">Policy</Link>}
    >
      <Awaited answer={answer}>
        {({ runs }) =>
          runs.length === 0 ? (
            <p className="card-body muted">
              <Advice text='No trusted core has sealed its blocks. On a host with SGX, set `signer = "sgx"` in `agent.toml`.' />
            </p>
          ) : (
            <ul className="divided">
              {runs.map((run) => (
                <Run key={run.first_block} run={run} />
              ))}
            </ul>
          )
        }
      </Awaited>
      {(before ?? next) !== null && (
        <footer className="row">
          <PageTurner isNewest={before === null} next={next} onTurn={setBefore} />
        </footer>
      )}
    </Card>
  );
}

function Run({ run }: { run: CoreRun }) {
  const { first_block: first, last_block: last, platform, start, quote, warning } = run;
  return (
    <li>
      <details open={last === null}>
        <summary>
          <span className="row">
            <strong>
              {last === null ? `From block ${first}` : `Blocks ${blockSpan({ first, last })}`}
            </strong>
            <AssuranceBadge level={run.assurance} />
            {run.state !== "unattested" && <RunState of={run} />}
          </span>
        </summary>
        <div className="stack unfolded">
          <p>
            <Advice text={run.explanation} />
          </p>
          {warning && (
            <Notice tone="warning">
              <Advice text={warning} />
            </Notice>
          )}
          <Facts
            of={{
              "First seen": <Moment at={run.seen_at} />,
              "The core’s own word":
                platform && start && `It runs in ${PLATFORMS[platform]}, and ${STARTS[start]}.`,
              ...(quote && factsOf(quote)),
            }}
          />
          <AcceptButton run={run} />
        </div>
      </details>
    </li>
  );
}

function factsOf(quote: Schemas["QuoteCheck"]) {
  const { enclave, root, fmspc, tcb_status: status, advisories, valid_until: end } = quote;
  return {
    Quote: (
      <span>
        In block {quote.block}, judged as of <Moment at={quote.judged_at} />
      </span>
    ),
    Root: root && (root === "intel" ? "Intel’s" : "A test root, not Intel’s"),
    Measurement: enclave && <Logged text={enclave.mrenclave} />,
    "Enclave’s signer": enclave && (
      <span>
        <Logged text={enclave.mrsigner} />, product {enclave.product}, version {enclave.svn}
      </span>
    ),
    "Platform (FMSPC)": fmspc && <Logged text={fmspc} />,
    "TCB status": status && <Logged variant="prose" text={status} />,
    Advisories: advisories.length > 0 && <Logged variant="prose" text={advisories.join(", ")} />,
    "Collateral until": end && <Moment at={end} />,
  };
}
