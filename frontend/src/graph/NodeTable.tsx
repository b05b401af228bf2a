import { useMemo, useState } from "react";
import { display } from "../text/display";
import { timeOfDay, timestamp } from "../text/format";
import { Logged } from "../text/Logged";
import { Badge } from "../ui/feedback";
import { Pager } from "../ui/Pager";
import { SelectableRow } from "../ui/SelectableRow";
import { KindIcon } from "./canvas/Glyph";
import { allNames, KIND_NAMES } from "./model/captions";
import type { Detail } from "./model/folding";
import type { Story } from "./model/story";

const PAGE_SIZE = 200;

interface Props {
  story: Story;
  detail: Detail;
  selected: string | undefined;
  onSelect: (id: string) => void;
}

/** The trace as rows, oldest first: to find a node by name, or to read one too large to draw. */
export function NodeTable({ story, detail, selected, onSelect }: Props) {
  const [filter, setFilter] = useState("");
  const [wantedOffset, setOffset] = useState(0);
  const nodes = useMemo(
    () =>
      story.steps
        .map((step) => step.node)
        .filter((node) =>
          filter
            ? [...allNames(node), node.container ?? ""].some((name) =>
                display(name).toLowerCase().includes(filter.toLowerCase()),
              )
            : detail === "all" || !node.noise || node.start,
        )
        .sort((one, other) => one.first.localeCompare(other.first)),
    [story, detail, filter],
  );
  const offset = wantedOffset < nodes.length ? wantedOffset : 0;
  const page = nodes.slice(offset, offset + PAGE_SIZE);
  return (
    <>
      <div className="scroll">
        <table className="table selectable node-table" aria-label="Nodes">
          <thead>
            <tr>
              <th>Kind</th>
              <th>Name</th>
              <th>First seen (UTC)</th>
              <th>Ended (UTC)</th>
            </tr>
          </thead>
          <tbody>
            {page.map((node, position) => (
              <SelectableRow
                key={node.id}
                selected={node.id === selected}
                tabStop={position === 0}
                onSelect={() => onSelect(node.id)}
              >
                <td>
                  <KindIcon kind={node.kind} />
                  {KIND_NAMES[node.kind]}
                </td>
                <td>
                  {allNames(node).map((name) => (
                    <div key={name}>
                      <Logged text={name} limit={110} />{" "}
                      {node.container && (
                        <Badge>
                          <Logged text={node.container} limit={30} />
                        </Badge>
                      )}{" "}
                      {node.start && <Badge tone="accent">Start</Badge>}
                    </div>
                  ))}
                </td>
                {[node.first, node.ended].map((time, column) => (
                  <td key={column} className="muted">
                    {time && <time title={timestamp(time)}>{timeOfDay(time)}</time>}
                  </td>
                ))}
              </SelectableRow>
            ))}
          </tbody>
        </table>
      </div>
      <footer className="graph-footer row spread">
        <div className="row">
          <input
            className="input mono"
            type="search"
            aria-label="Find a node"
            placeholder="Find a node"
            value={filter}
            onChange={(event) => setFilter(event.target.value)}
          />
          {detail !== "all" && !filter && (
            <span>Noise is listed under “All”, and when you look for it.</span>
          )}
        </div>
        {page.length === 0 ? (
          <span role="status">No node has that in its name.</span>
        ) : (
          <Pager
            offset={offset}
            shown={page.length}
            total={nodes.length}
            onPrevious={offset > 0 ? () => setOffset(offset - PAGE_SIZE) : undefined}
            onNext={
              offset + PAGE_SIZE < nodes.length ? () => setOffset(offset + PAGE_SIZE) : undefined
            }
          />
        )}
      </footer>
    </>
  );
}
