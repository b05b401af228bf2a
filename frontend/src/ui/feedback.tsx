import type { ReactNode } from "react";
import type { Answer } from "../api/useAnswer";
import { Sentence } from "../text/Sentence";
import { Icon, type IconName } from "./Icon";

export type Tone = "neutral" | "accent" | "good" | "warning" | "suspect" | "danger";

const NOTICE_ICONS: Record<Tone, IconName> = {
  neutral: "info",
  accent: "info",
  good: "check",
  warning: "alert",
  suspect: "alert",
  danger: "alert",
};

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span className="badge" data-tone={tone}>
      {children}
    </span>
  );
}

export function Notice({ tone, children }: { tone: Tone; children: ReactNode }) {
  return (
    <div className="notice" data-tone={tone} role={tone === "danger" ? "alert" : undefined}>
      <Icon name={NOTICE_ICONS[tone]} />
      <div className="stack tight grow">{children}</div>
    </div>
  );
}

export function Loading({ children = "Loading…" }: { children?: ReactNode }) {
  return (
    <div className="row loading" role="status">
      <span className="spinner" />
      {children}
    </div>
  );
}

interface StateProps {
  icon: IconName;
  title: string;
  tone?: Tone;
  children?: ReactNode;
}

/** Stands in for content that is empty or has failed, and says what to do. */
export function State({ icon, title, tone = "accent", children }: StateProps) {
  return (
    <div className="state" data-tone={tone} role={tone === "danger" ? "alert" : undefined}>
      <Icon name={icon} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

interface AwaitedProps<T> {
  answer: Answer<T>;
  loading?: string;
  failure?: string;
  children: (value: T) => ReactNode;
}

export function Awaited<T>({
  answer,
  loading,
  failure = "That did not load",
  children,
}: AwaitedProps<T>) {
  if (answer.state === "loading") return <Loading>{loading}</Loading>;
  if (answer.state === "ready") return children(answer.value);
  return (
    <State icon="alert" tone="danger" title={failure}>
      <p>
        <Sentence text={answer.error.message} />
      </p>
      <button className="button" onClick={answer.retry}>
        Try again
      </button>
    </State>
  );
}
