import type { Schemas } from "../api/types";
import { Advice } from "../text/Advice";
import { count, plural } from "../text/format";
import { Ago } from "../text/times";
import { Notice } from "../ui/feedback";
import { Subject } from "./parts";
import "./alerts.css";

/** Health warnings, folded into one line; and findings that a full disk keeps from being alerts. */
export function Warnings({
  warnings = [],
  unstored,
}: Pick<Schemas["AlertList"], "warnings" | "unstored">) {
  const titles = [...new Set(warnings.map(({ title }) => title))].map((title) => {
    const { length } = warnings.filter((warning) => warning.title === title);
    return length > 1 ? `${title} (${count(length)})` : title;
  });
  return (
    <>
      {unstored.length > 0 && (
        <Notice tone="danger">
          <strong>Not yet stored as alerts, for lack of room on the server’s disk</strong>
          {unstored.map((finding, position) => (
            <p key={position}>
              <Subject {...finding} /> ({finding.verdict}): <Advice text={finding.message} />
            </p>
          ))}
        </Notice>
      )}
      {warnings.length > 0 && (
        <Notice tone="warning">
          <details className="warnings" open={warnings.length === 1}>
            <summary>
              <strong>{plural(warnings.length, "health warning")}:</strong> {titles.join(" · ")}
            </summary>
            <ul className="stack tight">
              {warnings.map((warning, position) => (
                <li key={position}>
                  <Subject {...warning} /> (<Ago at={warning.since} />
                  ): <Advice text={`${warning.message} ${warning.remedy}`} />
                </li>
              ))}
            </ul>
          </details>
        </Notice>
      )}
    </>
  );
}
