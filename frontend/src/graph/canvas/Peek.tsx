import type { GraphNode } from "../../api/types";
import { timestamp } from "../../text/format";
import { Logged } from "../../text/Logged";
import { fullName } from "../model/captions";
import { KindIcon } from "./Glyph";

/** The whole name of the node under the pointer, in a corner where it hides little. */
export function Peek({ node }: { node: GraphNode }) {
  const context = [node.first && `${timestamp(node.first)} UTC`, node.user, node.host];
  return (
    <div className="card peek">
      <KindIcon kind={node.kind} />
      <div className="grow">
        <Logged text={fullName(node)} limit={300} />
        <p className="muted small">
          <Logged variant="prose" text={context.filter(Boolean).join(" · ")} />
        </p>
      </div>
    </div>
  );
}
