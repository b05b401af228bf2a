import type { Schemas } from "../api/types";
import { Link } from "../routing/Link";
import { eventLink, traceLink } from "../routing/links";
import { amend, useParameters } from "../routing/location";
import { plural, timeOfDay } from "../text/format";
import { Logged } from "../text/Logged";
import { Table } from "../ui/Table";
import { folded, type DiffLine } from "./model";
import { CALL_COLUMNS, StepCells } from "./Steps";

const COLUMNS = ["Step", ...CALL_COLUMNS, "Observed event"];
const SIGNS = { same: "", missing: "−", added: "+" };
const MEANINGS = { same: "", missing: "expected, but not made", added: "made, but not expected" };

export function Diff({ diff }: { diff: Schemas["DeviationDiff"] }) {
  const lines = useParameters().get("lines") === "all" ? diff.lines : folded(diff.lines);
  return (
    <div className="diff">
      <Table label="Diff" columns={COLUMNS} empty="The log shows none of its calls.">
        {lines.map((line, position) =>
          typeof line === "number" ? (
            <tr key={position} data-change="folded">
              <td colSpan={COLUMNS.length}>
                <button className="button quiet compact" onClick={() => amend({ lines: "all" })}>
                  Show {plural(line, "call")} that matched
                </button>
              </td>
            </tr>
          ) : (
            <Line key={position} line={line} host={diff.host} />
          ),
        )}
      </Table>
      <footer className="row muted small">
        <span>+ {MEANINGS.added}</span>
        <span>− {MEANINGS.missing}</span>
        {diff.tid === null && (
          <span>
            auditd does not name a descriptor’s object: it is inferred from earlier calls.
          </span>
        )}
        {diff.unlogged_wait && (
          <span>
            The round ended with <Logged text={diff.unlogged_wait} />.
          </span>
        )}
        {diff.is_cut && <strong>The round has more calls than are shown.</strong>}
      </footer>
    </div>
  );
}

function Line({ line: { change, step, expected, made }, host }: { line: DiffLine; host: string }) {
  return (
    <tr data-change={change}>
      <td className="mono unbroken" title={MEANINGS[change]}>
        <span className="sign" aria-hidden>
          {SIGNS[change]}
        </span>
        <span className="visually-hidden">{MEANINGS[change]}</span>
        {step !== null && step + 1}
      </td>
      {made ? (
        <>
          <td>
            <Logged text={made.call} />
          </td>
          <td className="mono">{made.fd}</td>
          <td>{made.object && <Logged text={made.object} />}</td>
          <td className="mono">{made.size}</td>
          <td className="mono">{made.result}</td>
          <td>
            <div className="row">
              <Link className="mono" to={eventLink(made.event)}>
                {timeOfDay(made.time)}
              </Link>
              {change === "added" && (
                <Link to={traceLink("forward", "event", made.event, host)}>Trace</Link>
              )}
            </div>
          </td>
        </>
      ) : (
        <>
          {expected && <StepCells step={expected} />}
          <td className="muted">{change === "same" ? "The probe logs no waits" : "None"}</td>
        </>
      )}
    </tr>
  );
}
