import type { ReactNode } from "react";

interface CardProps {
  title: string;
  /** What this card is about, after its title. */
  subject?: ReactNode;
  hint?: ReactNode;
  action?: ReactNode;
  children: ReactNode;
}

export function Card({ title, subject, hint, action, children }: CardProps) {
  return (
    <section className="card" aria-label={title}>
      <header>
        <div className="grow">
          <h2>
            {title} {subject}
          </h2>
          {hint && <p className="muted">{hint}</p>}
        </div>
        {action}
      </header>
      {children}
    </section>
  );
}

/** Named values. Those that are absent are left out. */
export function Facts({
  of,
  as = "facts",
}: {
  of: Record<string, ReactNode>;
  as?: "facts" | "figures";
}) {
  const known = Object.entries(of).filter(([, value]) => Boolean(value));
  return (
    <dl className={as === "figures" ? "card figures" : "facts"}>
      {known.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
