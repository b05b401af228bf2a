import type { Schemas } from "../api/types";
import { Logged } from "../text/Logged";
import { Table } from "../ui/Table";
import { nanoseconds } from "./model";

export const CALL_COLUMNS = ["Call", "Descriptor", "Object", "Size", "Result"];

const UNNAMED = { pipe: "a pipe", socket: "a socket", unknown: "opened before the log" };

export function StepCells({ step }: { step: Schemas["TemplateStep"] }) {
  const name = step.path ?? step.peer;
  const isWait = step.result === undefined;
  return (
    <>
      <td>
        <Logged text={step.call} />
      </td>
      <td className="mono">{step.fd}</td>
      <td>
        {name ? (
          <Logged text={name} />
        ) : (
          <span className="muted">{step.object ? UNNAMED[step.object] : "the wait"}</span>
        )}
      </td>
      <td className="mono">{isWait ? "" : (step.size ?? "any")}</td>
      <td className="mono">{step.result === "positive" ? "> 0" : step.result}</td>
    </>
  );
}

export function Steps({ template }: { template: Schemas["SealedTemplate"] }) {
  const { sequence, duration_ns: duration, interval_ns: interval } = template;
  return (
    <>
      <div className="steps">
        <Table label="Steps" columns={["Step", ...CALL_COLUMNS]} empty="It has no steps.">
          {sequence.map((step, position) => (
            <tr key={position}>
              <td className="muted">{position + 1}</td>
              <StepCells step={step} />
            </tr>
          ))}
        </Table>
      </div>
      <footer className="muted">
        A round takes at most {nanoseconds(duration ?? 1e9)}
        {interval !== null && `, and begins within ${nanoseconds(interval)} of the one before`}.
        Anything else is logged in full.
      </footer>
    </>
  );
}

export function Task({ program, thread }: { program: string | null; thread?: string | null }) {
  if (program === null) return <span className="muted">Not defined in the log</span>;
  return (
    <>
      <Logged text={program} />
      {thread && !program.endsWith(`/${thread}`) && (
        <span className="muted">
          {" "}
          thread <Logged text={thread} />
        </span>
      )}
    </>
  );
}
