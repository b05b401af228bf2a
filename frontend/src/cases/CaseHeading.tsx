import { caseExportUrl, changeCase, type CaseDetail, type CaseStatus } from "../api/cases";
import { useAction } from "../api/useAction";
import { refreshLive } from "../api/useLive";
import { ExhibitButton } from "../exhibits/offers";
import { Moment } from "../text/times";
import { Failure } from "../ui/forms";
import { Icon } from "../ui/Icon";
import { IconButton } from "../ui/IconButton";
import { Menu, MenuItem } from "../ui/Menu";
import { PageHeading } from "../ui/PageHeading";
import { Segmented } from "../ui/Segmented";
import { useCan } from "../ui/session";
import { useCurrentCase } from "./currentCase";
import { Editor } from "./Editor";
import { Person } from "./Person";
import { StatusBadge, STATUSES } from "./status";
import { Tags } from "./Tags";
import { useScope } from "./TimelineCard";
import { useDraft } from "./useDraft";
import { Written } from "./Written";

const STATUS_OPTIONS = Object.entries(STATUSES).map(([value, { name }]) => ({
  value: value as CaseStatus,
  label: name,
}));

export function CaseHeading({ of }: { of: CaseDetail }) {
  const { id, title, status } = of;
  const canChange = useCan("investigate");
  const [draft, setDraft] = useDraft(`${id}.title`);
  const action = useAction();
  const mark = (next: CaseStatus) =>
    action.run(() => changeCase(id, { status: next }).then(refreshLive));
  return (
    <>
      <PageHeading
        parent={{ name: "Cases", to: "/cases" }}
        title={<Written text={title} />}
        actions={
          <>
            {canChange && status !== "closed" && <CurrentButton id={id} />}
            {canChange && (
              <Segmented label="Status" value={status} options={STATUS_OPTIONS} onChange={mark} />
            )}
            <ExportMenu of={of} />
            <ExhibitButton of={{ kind: "case", id }} />
          </>
        }
      >
        {!canChange && <StatusBadge status={status} />}
        <span>
          Case {id}, opened by <Person actor={of.created_by} /> at <Moment at={of.created_at} />
        </span>
        {canChange && (
          <IconButton
            compact
            icon="edit"
            label="Rename the case"
            onClick={() => setDraft(draft ?? { old: title, new: title })}
          />
        )}
        <Tags tags={of.tags} onChange={(change) => changeCase(id, change)} />
      </PageHeading>
      <Failure message={action.error?.message} />
      {draft && (
        <Editor
          oneLine
          label="Title"
          stored={title}
          draft={draft}
          onDraft={setDraft}
          onSave={(typed) => changeCase(id, { title: typed })}
        />
      )}
    </>
  );
}

function CurrentButton({ id }: { id: number }) {
  const [current, choose] = useCurrentCase();
  return (
    <button
      className="button case-current"
      aria-pressed={current === id}
      title="One click on Pin goes to your current case"
      onClick={() => choose(id)}
    >
      <Icon name="pin" />
      {current === id ? "Your current case" : "Make it current"}
    </button>
  );
}

function ExportMenu({ of }: { of: CaseDetail }) {
  const scope = useScope(of);
  const events = scope === "all" ? "all its events" : "the pinned events";
  return (
    <Menu label="Export" icon="download">
      <MenuItem
        download
        href={caseExportUrl(of.id, "markdown", scope)}
        hint={`With notes and ${events}`}
      >
        Report in Markdown
      </MenuItem>
      <MenuItem
        download
        href={caseExportUrl(of.id, "csv", scope)}
        hint={`A row for each of ${events}`}
      >
        Timeline as CSV
      </MenuItem>
    </Menu>
  );
}
