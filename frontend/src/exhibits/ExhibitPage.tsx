import { useCallback } from "react";
import { getExhibits, type Exhibit } from "../api/exhibits";
import { useAnswer } from "../api/useAnswer";
import { valueOf } from "../api/useLive";
import { Person } from "../cases/Person";
import { Written } from "../cases/Written";
import { KeysCard } from "../ledger/KeysCard";
import { Link } from "../routing/Link";
import { caseLink } from "../routing/links";
import { bytes, count, plural } from "../text/format";
import { Sentence } from "../text/Sentence";
import { Moment } from "../text/times";
import { Awaited, Notice, State } from "../ui/feedback";
import { Card, Facts } from "../ui/layout";
import { PageHeading } from "../ui/PageHeading";
import { useUser } from "../ui/session";
import { useTitle } from "../ui/useTitle";
import { Cautions } from "./Cautions";
import { HandOverCard } from "./HandOverCard";
import { justMade, save } from "./justMade";
import { ScopeBadge, SCOPES } from "./scopes";
import "./exhibits.css";

async function findExhibit(entry: number, signal: AbortSignal): Promise<Exhibit | undefined> {
  const { exhibits } = await getExhibits({ before: entry + 1, limit: 1 }, signal);
  return exhibits.find((exhibit) => exhibit.entry === entry);
}

/** An exhibit is named by the number of its ledger entry. */
export function ExhibitPage({ entry }: { entry: number }) {
  const answer = useAnswer(useCallback((signal) => findExhibit(entry, signal), [entry]));
  useTitle(valueOf(answer)?.title ?? "Exhibit");
  return (
    <div className="page compact">
      <Awaited answer={answer} failure="This exhibit did not load">
        {(exhibit) =>
          exhibit ? (
            <Contents of={exhibit} />
          ) : (
            <State icon="search" tone="neutral" title="There is no such exhibit">
              <Link to="/exhibits">See those that were made</Link>
            </State>
          )
        }
      </Awaited>
    </div>
  );
}

function Contents({ of }: { of: Exhibit }) {
  return (
    <>
      <PageHeading
        title={<Written text={of.title} />}
        parent={{ name: "Exhibits", to: "/exhibits" }}
      >
        <span>
          Made by <Person actor={of.created_by} /> at <Moment at={of.created_at} />
        </span>
      </PageHeading>
      <Whereabouts sha256={of.sha256} />
      <div className="columns">
        <div>
          <HandOverCard of={of} />
        </div>
        <div>
          <KeysCard />
          <Card title="The file" action={<ScopeBadge of={of.scope} />}>
            <div className="card-body stack">
              <p>{SCOPES[of.scope].meaning}</p>
              <Facts
                of={{
                  Disclosed: plural(of.records, "record"),
                  Withheld: plural(of.withheld, "record"),
                  From: of.case !== null && <Link to={caseLink(of.case)}>Case {of.case}</Link>,
                  Size: bytes(of.size),
                  "SHA-256": <code className="exhibit-hash">{of.sha256}</code>,
                  "Ledger entry": count(of.entry),
                }}
              />
            </div>
          </Card>
        </div>
      </div>
    </>
  );
}

function Whereabouts({ sha256 }: { sha256: string }) {
  const kept = justMade(sha256, useUser().name);
  if (!kept) {
    return (
      <Notice tone="neutral">
        The server keeps no copy of the file. If it is lost, make another, which gets a new
        fingerprint.
      </Notice>
    );
  }
  return (
    <>
      <Notice tone="good">
        <div className="row exhibit-saved" role="status">
          <p className="grow">
            Made, checked, and sent to your browser as{" "}
            <strong>
              <Sentence text={kept.made.file_name} />
            </strong>
            . Keep it: the server has no copy.
          </p>
          <button className="button compact" onClick={() => save(kept)}>
            Save it again
          </button>
        </div>
      </Notice>
      <Cautions of={kept.made.warnings} />
    </>
  );
}
