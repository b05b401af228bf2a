import type { ReactNode } from "react";

interface Props {
  label: string;
  /** An empty name heads the rows' buttons. */
  columns: string[];
  empty: ReactNode;
  children: ReactNode[];
}

export function Table({ label, columns, empty, children }: Props) {
  if (children.length === 0) return <p className="card-body muted">{empty}</p>;
  return (
    <div className="table-frame">
      <table className="table listing" aria-label={label}>
        <thead>
          <tr>
            {columns.map((name) => (
              <th key={name}>{name || <span className="visually-hidden">Actions</span>}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
