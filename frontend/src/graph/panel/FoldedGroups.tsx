import { count } from "../../text/format";
import { REASON_NAMES } from "../model/captions";
import type { Group } from "../model/folding";
import { NodeItem } from "./NodeItem";

const MOST_LISTED = 100;

interface Props {
  groups: Group[];
  unfolded: readonly string[];
  onSelect: (id: string) => void;
  onToggle: (groups: Group[]) => void;
}

export function FoldedGroups({ groups, unfolded, onSelect, onToggle }: Props) {
  if (groups.length === 0) return null;
  return (
    <section>
      <h3>Folded here</h3>
      {groups.map((group) => (
        <div key={group.key} className="fold-group">
          <button className="button compact" onClick={() => onToggle([group])}>
            {unfolded.includes(group.key) ? "Fold" : "Unfold"}
            <span className="visually-hidden"> {REASON_NAMES[group.reason]}</span>
          </button>
          <details>
            <summary>
              {REASON_NAMES[group.reason]}{" "}
              <span className="muted">({count(group.members.length)})</span>
            </summary>
            <ul className="item-list">
              {group.members.slice(0, MOST_LISTED).map(({ id, node }) => (
                <NodeItem key={id} node={node} onClick={() => onSelect(id)} />
              ))}
            </ul>
            {group.members.length > MOST_LISTED && (
              <p className="muted small">
                These are the first {MOST_LISTED}. The list view has them all.
              </p>
            )}
          </details>
        </div>
      ))}
    </section>
  );
}
