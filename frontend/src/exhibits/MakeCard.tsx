import { useId, type MouseEvent } from "react";
import { createExhibit, type ExhibitChoice, type ExhibitPreview } from "../api/exhibits";
import { useAction } from "../api/useAction";
import { useDraft } from "../cases/useDraft";
import { exhibitLink } from "../routing/links";
import { amend, navigate } from "../routing/location";
import { count, plural } from "../text/format";
import { Failure, Field, Form } from "../ui/forms";
import { Icon } from "../ui/Icon";
import { Card, Facts } from "../ui/layout";
import { ServerProgress } from "../ui/Progress";
import { useUser } from "../ui/session";
import { Cautions } from "./Cautions";
import { newExhibitLink, type Source } from "./choice";
import { Dating } from "./Dating";
import { keepAndSave } from "./justMade";
import { warningsOf } from "./warnings";

interface Props {
  source: Source;
  choice: ExhibitChoice;
  preview: ExhibitPreview;
  /** What is being looked for in the records. */
  sought: string;
  /** Whether the preview is that of this choice. */
  isCurrent: boolean;
}

/** A field whose text outlasts a reload, and a change of a range's ends. */
function useKeptText(source: Source, name: string) {
  const of = newExhibitLink(source.kind === "range" ? { kind: "range", log: source.log } : source);
  const [draft, setDraft] = useDraft(`exhibit.${name}.${of}`);
  return {
    value: draft?.new ?? "",
    onChange: (event: { target: { value: string } }) =>
      setDraft({ old: "", new: event.target.value }),
  };
}

/** A log goes on growing, and what came after the preview was never looked at. */
function asPreviewed(choice: ExhibitChoice, { logs: [log] }: ExhibitPreview): ExhibitChoice {
  const { range } = choice;
  if (!range || range.start || range.end) return choice;
  return { ...choice, range: { ...range, last: log?.last ?? undefined } };
}

/** Warnings can push those fields out of sight. */
function goToWords({ currentTarget: { form } }: MouseEvent<HTMLButtonElement>) {
  form?.scrollTo({ top: form.scrollHeight });
  form?.querySelector<HTMLElement>('[name="title"]')?.focus();
}

export function MakeCard({ source, choice, preview, sought, isCurrent }: Props) {
  const title = useKeptText(source, "title");
  const description = useKeptText(source, "description");
  const reason = useKeptText(source, "reason");
  const [action, descriptionId] = [useAction(), useId()];
  const { name: maker, sees_secrets } = useUser();
  const { events, records, supporting, withheld } = preview;
  const isWithholding = withheld > 0 && Boolean(choice.withhold?.length);
  const written = [title.value.trim() || preview.title, description.value, reason.value];

  async function make() {
    const page = location.href;
    const { made, file } = await createExhibit({
      ...asPreviewed(choice, preview),
      title: title.value.trim() || undefined,
      description: description.value.trim() || undefined,
      reason: (isWithholding && reason.value.trim()) || undefined,
    });
    keepAndSave({ made, file, maker });
    // Someone who has gone on to other work gets the file, and stays there.
    if (location.href === page) navigate(exhibitLink(made.entry));
  }
  return (
    <Card title="The exhibit" hint="What you write here is printed in it.">
      <Form keepsText className="card-body stack" action={action} onSubmit={make}>
        <div role="status">
          <Facts
            of={{
              Events: events !== null && count(events),
              Disclosed:
                plural(records, "record") +
                (supporting > 0 ? `, ${count(supporting)} of them supporting` : ""),
              Withheld: plural(withheld, "record"),
            }}
          />
        </div>
        {sees_secrets && (
          <label className="check" title="Every record in which the masks find a secret">
            <input
              type="checkbox"
              checked={choice.withhold_secrets}
              onChange={({ target }) => amend({ secrets: target.checked ? "withheld" : null })}
            />
            Withhold secrets
          </label>
        )}
        {/* Above the records, a new warning would move them under the pointer. */}
        <Cautions of={warningsOf(preview, sought, written)} />
        <Dating hasAuthority={preview.has_authority} />
        <Field
          name="title"
          label="Title"
          spellCheck
          maxLength={200}
          placeholder={preview.title}
          {...title}
        />
        <div className="field">
          <label htmlFor={descriptionId}>Description</label>
          <textarea id={descriptionId} className="input" maxLength={4000} {...description} />
        </div>
        {isWithholding && (
          <Field label="Why records are withheld" spellCheck maxLength={500} {...reason} />
        )}
        <div className="stack tight exhibit-make">
          <Failure message={action.error?.message} />
          {action.busy && <ServerProgress fallback="Making and checking the exhibit" />}
          <button className="button primary" disabled={action.busy || !isCurrent}>
            <Icon name="download" />
            Make and download
          </button>
          <div className="row spread">
            <p className="muted small">The ledger records it.</p>
            <button type="button" className="button quiet compact" onClick={goToWords}>
              Title and description
            </button>
          </div>
        </div>
      </Form>
    </Card>
  );
}
