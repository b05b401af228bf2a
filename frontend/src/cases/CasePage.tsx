import { useCallback } from "react";
import { changeCase, getCase, type CaseDetail } from "../api/cases";
import { useLive, valueOf } from "../api/useLive";
import { CaseExhibits } from "../exhibits/CaseExhibits";
import { Awaited } from "../ui/feedback";
import { Icon } from "../ui/Icon";
import { Card } from "../ui/layout";
import { useCan } from "../ui/session";
import { useTitle } from "../ui/useTitle";
import { ActivityCard } from "./ActivityCard";
import { CaseHeading } from "./CaseHeading";
import { Editor } from "./Editor";
import { HoldCard } from "./holds";
import { NotesCard } from "./notes";
import { TimelineCard } from "./TimelineCard";
import { useDraft } from "./useDraft";
import { ViewsCard } from "./ViewsCard";
import { Paragraphs } from "./Written";
import "./cases.css";

export function CasePage({ id }: { id: number }) {
  const answer = useLive(useCallback((signal: AbortSignal) => getCase(id, signal), [id]));
  useTitle(valueOf(answer)?.title ?? `Case ${id}`);
  return (
    <div className="page compact case-page">
      <Awaited answer={answer} failure="This case did not load">
        {(found) => (
          <>
            <CaseHeading of={found} />
            <div className="columns">
              <div>
                <SummaryCard of={found} />
                <ViewsCard of={found} />
                <TimelineCard of={found} />
              </div>
              <div>
                <NotesCard of={found} />
                <HoldCard of={found} />
                <CaseExhibits id={id} />
                <ActivityCard of={found} />
              </div>
            </div>
          </>
        )}
      </Awaited>
    </div>
  );
}

function SummaryCard({ of: { id, summary } }: { of: CaseDetail }) {
  const canChange = useCan("investigate");
  const [draft, setDraft] = useDraft(`${id}.summary`);
  return (
    <Card
      title="Summary"
      action={
        canChange && (
          <button
            className="button compact"
            onClick={() => setDraft(draft ?? { old: summary, new: summary })}
          >
            <Icon name="edit" />
            Edit
          </button>
        )
      }
    >
      <div className="card-body">
        {draft ? (
          <Editor
            label="Summary"
            stored={summary}
            draft={draft}
            onDraft={setDraft}
            onSave={(typed) => changeCase(id, { summary: typed })}
          />
        ) : summary ? (
          <Paragraphs text={summary} />
        ) : (
          <p className="muted">
            None yet. It says what happened, what was affected, and what is left to do.
          </p>
        )}
      </div>
    </Card>
  );
}
