import type { ReactNode } from "react";
import { Link } from "../routing/Link";
import { Icon } from "./Icon";

interface Props {
  title: ReactNode;
  parent?: { name: string; to: string };
  actions?: ReactNode;
  children?: ReactNode;
}

export function PageHeading({ title, parent, actions, children }: Props) {
  return (
    <header className="page-heading">
      <div className="stack tight grow">
        {parent && (
          <Link className="row small way-back" to={parent.to}>
            <Icon name="backward" />
            {parent.name}
          </Link>
        )}
        <h1>{title}</h1>
        {children && <div className="row muted">{children}</div>}
      </div>
      {actions && <div className="row">{actions}</div>}
    </header>
  );
}
