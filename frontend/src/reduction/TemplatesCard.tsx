import { useCallback } from "react";
import { getTemplate } from "../api/reduction";
import type { Schemas } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { Link } from "../routing/Link";
import { searchLink } from "../routing/links";
import { amend, useParameters } from "../routing/location";
import { count, plural } from "../text/format";
import { clause } from "../text/query";
import { Awaited } from "../ui/feedback";
import { Card } from "../ui/layout";
import { SelectableRow } from "../ui/SelectableRow";
import { Table } from "../ui/Table";
import { Meter } from "./Meter";
import { percent, saved } from "./model";
import { Steps, Task } from "./Steps";

const COLUMNS = [
  "Program",
  "Steps",
  "Hit rate",
  "Share of its task’s rounds",
  "Events folded",
  "Saved",
];

export function TemplatesCard({ templates }: { templates: Schemas["TemplateUse"][] }) {
  const wanted = useParameters().get("template");
  const chosen = templates.find(({ id }) => id === wanted) ?? templates[0];
  return (
    <>
      <Card
        title="Templates"
        hint="A hit is a round that was folded; a miss is a deviation. Choose one to see its steps."
      >
        <div className="template-list">
          <Table label="Templates" columns={COLUMNS} empty="Nothing was folded in this time.">
            {templates.map((it) => (
              <SelectableRow
                key={it.id}
                selected={it === chosen}
                tabStop={it === chosen}
                onSelect={() => amend({ template: it.id })}
              >
                <td>
                  <Task {...it} />
                  <p className="muted small">
                    <span className="mono">{it.id.slice(0, 12)}</span> on {plural(it.hosts, "host")}
                  </p>
                </td>
                <td>{it.steps}</td>
                <td>
                  {percent(it.hit_rate)}
                  <p className="muted small">{plural(it.deviations, "deviation")}</p>
                </td>
                <td>
                  <Meter value={it.share} mark={it.predicted_share} /> {percent(it.share)}
                  {it.predicted_share !== null && (
                    <p className="muted small">predicted {percent(it.predicted_share)}</p>
                  )}
                </td>
                <td>
                  {count(it.events)}
                  <p className="muted small">into {plural(it.records, "record")}</p>
                </td>
                <td>
                  {saved(it.bytes_saved, it.is_estimate)}
                  {it.predicted_bytes_saved !== null && (
                    <p className="muted small">predicted {saved(it.predicted_bytes_saved)}</p>
                  )}
                </td>
              </SelectableRow>
            ))}
          </Table>
        </div>
        <footer className="muted small">
          Bytes are of audit text, before compression. Predictions come from a stored set that has
          the template.
          {templates.some((it) => it.is_estimate) &&
            " ≈ is an estimate: the probe never writes what it folds, so this is the rounds times the size of one in the log that was learned from, less their records."}
        </footer>
      </Card>
      {chosen?.steps && <StepsCard id={chosen.id} />}
    </>
  );
}

function StepsCard({ id }: { id: string }) {
  const answer = useAnswer(useCallback((signal: AbortSignal) => getTemplate(id, signal), [id]));
  return (
    <Card
      title="Steps of"
      subject={<span className="mono">{id.slice(0, 12)}</span>}
      action={
        <Link to={searchLink(clause("sealtrace.template", id))}>Its reconstructed events</Link>
      }
    >
      <Awaited answer={answer}>{(template) => <Steps template={template} />}</Awaited>
    </Card>
  );
}
