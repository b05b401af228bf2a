import type { GraphNode } from "../../api/types";
import { timestamp } from "../../text/format";
import { Logged } from "../../text/Logged";
import { allNames } from "../model/captions";
import { KindIcon } from "./Glyph";

const MOST_NAMES = 4;

/** The whole name of the node under the pointer, in a corner where it hides little. */
export function Peek({ node }: { node: GraphNode }) {
  const context = [`${timestamp(node.first)} UTC`, node.user, node.host];
  return (
    <div className="card peek">
      <KindIcon kind={node.kind} />
      <div className="grow">
        {allNames(node)
          .slice(0, MOST_NAMES)
          .map((name) => (
            <p key={name}>
              <Logged text={name} limit={300} />
            </p>
          ))}
        <p className="muted small">
          <Logged variant="prose" text={context.filter(Boolean).join(" · ")} />
        </p>
      </div>
    </div>
  );
}
