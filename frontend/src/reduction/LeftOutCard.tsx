import type { Schemas } from "../api/types";
import { count } from "../text/format";
import { Logged } from "../text/Logged";
import { Card } from "../ui/layout";
import { Table } from "../ui/Table";
import { Task } from "./Steps";

const SHOWN = 20;
const WHY: Record<Schemas["LeftOut"]["reason"], string> = {
  "unsafe-call": "Has a call that is never folded",
  "too-long": "Has too many steps",
  "too-slow": "Takes too long",
  "too-rare": "Was seen too rarely",
  threaded: "auditd cannot tell its threads apart",
  "over-budget": "Does not fit the memory budget",
  "over-limit": "Exceeds a limit",
  unnamed: "Uses an object without a usable name",
};

/** The rounds that learning made no template of, the costliest first. */
export function LeftOutCard({ tasks }: { tasks: Schemas["LearnedTask"][] }) {
  const omissions = tasks.flatMap((task) => task.left_out.map((it) => ({ ...it, task })));
  if (omissions.length === 0) return null;
  return (
    <Card title="Left out" hint="These rounds got no template, and stay logged in full.">
      <Table label="Left out" columns={["Program", "Why", "Rounds", "Events"]} empty="">
        {omissions
          .sort((one, other) => other.events - one.events)
          .slice(0, SHOWN)
          .map(({ task, reason, detail, instances, events }, position) => (
            <tr key={position}>
              <td>
                <Task {...task} />
              </td>
              <td>
                {WHY[reason]} {detail && <Logged text={detail} />}
              </td>
              <td>{count(instances)}</td>
              <td>{count(events)}</td>
            </tr>
          ))}
      </Table>
      {omissions.length > SHOWN && (
        <footer className="muted">And {count(omissions.length - SHOWN)} smaller ones.</footer>
      )}
    </Card>
  );
}
