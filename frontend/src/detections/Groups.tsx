import type { ReactNode } from "react";
import { triage, type DetectionSummary, type HitQuery, type Judgement } from "../api/detections";
import { PinButton } from "../cases/Pin";
import { attackLink } from "../routing/links";
import { amend, navigate, useParameters } from "../routing/location";
import { plural, span } from "../text/format";
import { Logged } from "../text/Logged";
import { AskButton } from "../ui/AskButton";
import { Field } from "../ui/forms";
import { Icon } from "../ui/Icon";
import { useCan } from "../ui/session";
import { useShortcut } from "../ui/useShortcut";
import { HitTable } from "./HitTable";
import { LevelBadge, type Level } from "./Level";
import { AttackButton, Whereabouts } from "./parts";
import { NONE_OPEN, scopeOf, type Filters } from "./view";

interface Props {
  summary: DetectionSummary;
  filters: Filters;
}

/** The group that the URL names, or else the first. */
function useOpened(ids: string[]): string | undefined {
  const named = useParameters().get("open");
  if (named === NONE_OPEN) return undefined;
  return ids.find((id) => id === named) ?? ids[0];
}

export function IncidentGroups({ summary: { incidents, newest }, filters }: Props) {
  const opened = useOpened(incidents.map(({ id }) => id));
  const selected = useParameters().get("event");
  const start = incidents.find(({ id }) => id === opened)?.event;
  useShortcut("a", () => start && !selected && navigate(attackLink(start)));
  return (
    <ol className="stack" aria-label="Incidents">
      {incidents.map((incident) => {
        const { id, level, title, hits, rules, event } = incident;
        const query = { ...scopeOf(filters), incident: id };
        const address = attackLink(event);
        return (
          <Group
            key={id}
            {...{ id, level, title }}
            isOpen={id === opened}
            more={rules.length > 1 && `and ${plural(rules.length - 1, "other rule")}`}
            facts={
              <>
                <Whereabouts of={incident} /> · {plural(hits, "hit")}
              </>
            }
            actions={
              <>
                <TriageButtons query={query} hits={hits} seen={newest} />
                <PinButton compact item={{ kind: "graph", address, title, events: [event] }} />
                <AttackButton event={event} look={id === opened ? "compact primary" : "compact"} />
              </>
            }
          >
            <HitTable query={query} columns={["rule"]} />
          </Group>
        );
      })}
    </ol>
  );
}

export function RuleGroups({ summary: { rules, newest }, filters }: Props) {
  const opened = useOpened(rules.map(({ rule }) => rule));
  return (
    <ol className="stack" aria-label="Rules with hits">
      {rules.map(({ rule, level, title, hits, hosts, first, last }) => (
        <Group
          key={rule}
          {...{ id: rule, level, title }}
          isOpen={rule === opened}
          facts={`${plural(hits, "hit")} on ${plural(hosts, "host")} · ${span(first, last)}`}
          actions={<TriageButtons query={{ ...filters, rule }} hits={hits} seen={newest} />}
        >
          <HitTable query={{ ...filters, rule }} columns={["host"]} />
        </Group>
      ))}
    </ol>
  );
}

interface GroupProps {
  id: string;
  level: Level;
  title: string;
  more?: ReactNode;
  facts: ReactNode;
  actions: ReactNode;
  isOpen: boolean;
  children: ReactNode;
}

function Group({ id, level, title, more, facts, actions, isOpen, children }: GroupProps) {
  return (
    <li className="card hit-group" data-level={level}>
      <div className="row hit-group-heading">
        <button
          className="grow"
          aria-expanded={isOpen}
          onClick={() => amend({ open: isOpen ? NONE_OPEN : id, offset: null })}
        >
          <Icon name={isOpen ? "minus" : "plus"} />
          <LevelBadge level={level} />
          <span className="grow">
            <strong>
              <Logged variant="prose" text={title} />
            </strong>{" "}
            <span className="muted">{more}</span>
            <span className="muted small hit-group-facts">{facts}</span>
          </span>
        </button>
        <div className="row">{actions}</div>
      </div>
      {isOpen && children}
    </li>
  );
}

const VERBS = { confirmed: "Confirm", dismissed: "Dismiss", open: "Reopen" };

function TriageButtons({ query, hits, seen }: { query: HitQuery; hits: number; seen: number }) {
  const { from: start, to: end, ...rest } = query;
  if (!useCan("investigate")) return null;
  const offered = (Object.keys(VERBS) as Judgement[]).filter(
    (status) => status !== query.status && (query.status !== "excepted" || status === "confirmed"),
  );
  return offered.map((status) => (
    <AskButton
      key={status}
      label={`${VERBS[status]}…`}
      look="compact"
      title={`${VERBS[status]} ${plural(hits, "hit")}`}
      verb={VERBS[status]}
      onSubmit={(typed) =>
        triage({ hits: { ...rest, start, end }, status, note: typed("note"), seen })
      }
    >
      <p>Hits that come later will still be open.</p>
      <Field
        label="Note"
        name="note"
        spellCheck
        maxLength={1000}
        hint="Optional. It goes into the ledger with your name."
      />
    </AskButton>
  ));
}
