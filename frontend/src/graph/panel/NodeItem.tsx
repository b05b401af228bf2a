import type { ReactNode } from "react";
import type { GraphNode } from "../../api/types";
import { Logged } from "../../text/Logged";
import { KindIcon } from "../canvas/Glyph";
import { fullName } from "../model/captions";

interface Props {
  node: GraphNode;
  onClick: () => void;
  children?: ReactNode;
}

export function NodeItem({ node, onClick, children }: Props) {
  return (
    <li>
      <button onClick={onClick}>
        <KindIcon kind={node.kind} />
        <span className="grow">
          <Logged text={node.kind === "process" ? node.label : fullName(node)} limit={70} />
          {node.kind === "process" && <span className="muted small"> pid {node.pid}</span>}
        </span>
        {children && <span className="muted small">{children}</span>}
      </button>
    </li>
  );
}
