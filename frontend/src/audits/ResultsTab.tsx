import { useCallback } from "react";
import { getAuditResults, getRoster, type AuditResult } from "../api/audits";
import { useLive, valueOf } from "../api/useLive";
import { newExhibitLink, wholeNumber } from "../exhibits/choice";
import { HostName } from "../fleet/names";
import { Link } from "../routing/Link";
import { amend, useParameters } from "../routing/location";
import { blockSpan } from "../text/format";
import { Sentence } from "../text/Sentence";
import { Moment } from "../text/times";
import { Awaited } from "../ui/feedback";
import { PageTurner } from "../ui/PageTurner";
import { Segmented } from "../ui/Segmented";
import { useCan } from "../ui/session";
import { Table } from "../ui/Table";
import { HostChoice, NoPeers, OutcomeBadge, OUTCOMES, POLL_SECONDS } from "./parts";

const COLUMNS = ["Time", "Audited host", "Auditor", "Outcome", "What it found", "Sealed as"];
const SHOWN = [
  { value: "", label: "All" },
  { value: "failed", label: "Failed" },
];

export function ResultsTab() {
  const parameters = useParameters();
  const [audited, auditor] = [parameters.get("host"), parameters.get("by")];
  const failed = parameters.get("show") === "failed";
  const before = wholeNumber(parameters.get("before"));
  const ask = useCallback(
    (signal: AbortSignal) =>
      getAuditResults({ audited, auditor, failed, before, limit: 50 }, signal),
    [audited, auditor, failed, before],
  );
  const answer = useLive(ask, POLL_SECONDS);
  const hosts = valueOf(useLive(getRoster, POLL_SECONDS))?.hosts;
  if (hosts?.length === 0) return <NoPeers />;
  return (
    <section className="card" aria-label="Results">
      <div className="toolbar row">
        <HostChoice label="Audited host" any="Of any host" parameter="host" hosts={hosts ?? []} />
        <HostChoice label="Auditor" any="By any auditor" parameter="by" hosts={hosts ?? []} />
        <Segmented
          label="Outcome"
          value={failed ? "failed" : ""}
          options={SHOWN}
          onChange={(show) => amend({ show, before: null })}
        />
        <span className="grow" />
        <PageTurner
          isNewest={before === undefined}
          next={valueOf(answer)?.next ?? null}
          onTurn={(id) => amend({ before: id?.toString() }, { replace: false })}
        />
      </div>
      <Awaited answer={answer}>
        {({ results }) => (
          <Table label="Results" columns={COLUMNS} empty="No audit matches.">
            {results.map((result) => (
              <ResultRow key={result.id} {...result} />
            ))}
          </Table>
        )}
      </Awaited>
    </section>
  );
}

function ResultRow(result: AuditResult) {
  const { log, block, record } = result.sealed;
  const place = `Record ${record}, block ${block}`;
  const exhibit = newExhibitLink({ kind: "range", log, first: record, last: record });
  return (
    <tr>
      <td className="muted">
        <Moment at={result.time} />
      </td>
      <td>
        <HostName of={result.audited} />
      </td>
      <td>
        <HostName of={result.auditor} />
      </td>
      <td>
        <OutcomeBadge of={result.outcome} />
      </td>
      <td>
        <Found {...result} />
      </td>
      <td className="muted unbroken">
        {useCan("investigate") ? (
          <Link to={exhibit} title="Make an exhibit of this record of the auditor’s log">
            {place}
          </Link>
        ) : (
          place
        )}
      </td>
    </tr>
  );
}

export function Found({ outcome, detail, head, replicated }: AuditResult) {
  if (outcome !== "passed") {
    return (
      <>
        {OUTCOMES[outcome][2]}
        {detail && (
          <p className="muted small">
            <Sentence text={detail} />
          </p>
        )}
      </>
    );
  }
  return (
    <span className="muted">
      {head === null ? "No block yet" : `Up to block ${head}`}
      {replicated.length > 0 &&
        `; the auditor has a copy of ${replicated.map(blockSpan).join(", ")}`}
    </span>
  );
}
