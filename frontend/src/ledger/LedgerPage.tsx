import { useCallback } from "react";
import { address } from "../api/address";
import { getLedger, proofUrl } from "../api/operations";
import type { LedgerEntry } from "../api/types";
import { useLive, valueOf } from "../api/useLive";
import { Link } from "../routing/Link";
import { alertLink } from "../routing/links";
import { amend, useParameters } from "../routing/location";
import { count } from "../text/format";
import { Logged } from "../text/Logged";
import { Moment } from "../text/times";
import { Awaited } from "../ui/feedback";
import { ChoiceFilter, LogFilter, TextFilter } from "../ui/Filter";
import { PageHeading } from "../ui/PageHeading";
import { PageTurner } from "../ui/PageTurner";
import { Table } from "../ui/Table";
import { useTitle } from "../ui/useTitle";
import { CheckpointCard } from "./CheckpointCard";
import { KeysCard } from "./KeysCard";
import { SaveStampLink, StampsCard } from "./StampsCard";
import { worded } from "./wording";
import "./ledger.css";

const PAGE_SIZE = 50;

export function LedgerPage() {
  useTitle("Ledger");
  return (
    <div className="page compact live">
      <PageHeading title="Ledger">
        Who did what on this server. Hosts seal its checkpoints into their own logs, so a rewrite
        would show.
      </PageHeading>
      <div className="columns ledger-columns">
        <div>
          <CheckpointCard />
          <Entries />
        </div>
        <div className="ledger-side">
          <StampsCard />
          <KeysCard />
        </div>
      </div>
    </div>
  );
}

function Entries() {
  const parameters = useParameters();
  const answer = useLive(
    useCallback(
      (signal: AbortSignal) => {
        const [kind, actor, log, from, to, before] = [
          "kind",
          "actor",
          "log",
          "from",
          "to",
          "before",
        ].map((name) => parameters.get(name));
        return getLedger(
          { kind, actor, log, from, to, before: before ? Number(before) : null, limit: PAGE_SIZE },
          signal,
        );
      },
      [parameters],
    ),
  );
  const page = valueOf(answer);
  const kinds = [parameters.get("kind") ?? [], page?.kinds ?? []].flat();
  const choices = [...new Set(kinds.flatMap((kind) => [kind.split(".")[0] ?? kind, kind]))].sort();
  const turnTo = (before: number | null) =>
    amend({ before: before?.toString() }, { replace: false });
  return (
    <section className="card ledger">
      <div className="toolbar row">
        <ChoiceFilter label="Kind" parameter="kind" resets="before" choices={choices} />
        <TextFilter label="Who, such as user:ada" parameter="actor" resets="before" />
        <TextFilter label="From, such as 2026-01-31" parameter="from" resets="before" />
        <TextFilter label="Until" parameter="to" resets="before" />
        <LogFilter resets="before" />
      </div>
      <Awaited answer={answer}>
        {({ entries, next, size }) => (
          <>
            <Table
              label="Entries"
              columns={["Entry", "When", "Who", "What", ""]}
              empty="No entry matches."
            >
              {entries.map((entry) => (
                <Entry key={entry.number} entry={entry} />
              ))}
            </Table>
            <footer className="row">
              <span className="muted grow">
                {count(size)} entries in all. Heads and time stamps show only if you choose their
                kind.
              </span>
              <PageTurner isNewest={!parameters.has("before")} next={next} onTurn={turnTo} />
            </footer>
          </>
        )}
      </Awaited>
    </section>
  );
}

function Entry({ entry }: { entry: LedgerEntry }) {
  const { number, time, actor, kind, details } = entry;
  const { parts, rest } = worded(entry);
  return (
    <tr>
      <td className="muted">{number}</td>
      <td className="muted">{time && <Moment at={time} />}</td>
      <td className="unbroken">
        <Link to={address("/ledger", { actor })} title="Show only their entries">
          <Logged variant="prose" text={actor} limit={22} />
        </Link>
      </td>
      <td>
        <p>
          {parts.map((part, place) =>
            place % 2 ? (
              <span key={place} className="detail">
                <Logged variant="prose" text={part} limit={600} />
              </span>
            ) : (
              part
            ),
          )}
        </p>
        <ul className="row muted small details">
          <li>
            <Logged variant="prose" text={kind} />
          </li>
          {rest.map(([name, value]) => (
            <li key={name}>
              <Logged variant="prose" text={name.replaceAll("_", " ")} />:{" "}
              {name === "log" ? (
                <Link to={address("/ledger", { log: value })} title="Show only this log’s entries">
                  <Logged variant="prose" text={value.slice(0, 12)} />
                </Link>
              ) : (
                <Logged variant="prose" text={value} limit={200} />
              )}
            </li>
          ))}
        </ul>
      </td>
      <td className="actions small">
        <div className="row">
          {typeof details.alert === "number" && <Link to={alertLink(details.alert)}>Alert</Link>}
          {kind === "checkpoint.stamp" && <SaveStampLink entry={number} />}
          <a
            href={proofUrl(number)}
            download={`ledger-entry-${number}.json`}
            title="Download the entry, with the proof that a checkpoint covers it"
          >
            Proof
          </a>
        </div>
      </td>
    </tr>
  );
}
