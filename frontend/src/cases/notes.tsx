import { addNote, editNote, removeNote, type CaseDetail, type Note } from "../api/cases";
import { Ago } from "../text/times";
import { AskButton } from "../ui/AskButton";
import { Notice } from "../ui/feedback";
import { Icon } from "../ui/Icon";
import { Card } from "../ui/layout";
import { useCan, useUser } from "../ui/session";
import { useShortcut } from "../ui/useShortcut";
import { Editor } from "./Editor";
import { nameOf, Person } from "./Person";
import { useDraft, useDraftNames } from "./useDraft";
import { Paragraphs } from "./Written";

export const BLANK = { old: "", new: "" };

export function NotesCard({ of }: { of: CaseDetail }) {
  const canWrite = useCan("investigate");
  const [draft, setDraft] = useDraft(`${of.id}.note`);
  const begin = () => canWrite && setDraft(draft ?? BLANK);
  useShortcut("n", begin);
  const orphans = useDraftNames().filter((name) => {
    const [id, kind, number] = name.split(".");
    const members: { id: number }[] = kind === "pin" ? of.pins : of.notes;
    return id === String(of.id) && number && !members.some((each) => String(each.id) === number);
  });
  const notes = of.notes.filter((note) => note.pin === null);
  return (
    <Card
      title="Notes"
      action={
        canWrite && (
          <button className="button compact" onClick={begin}>
            <Icon name="plus" />
            Add a note
          </button>
        )
      }
    >
      <div className="card-body stack">
        {draft && (
          <Editor
            label="New note"
            verb="Save the note"
            stored=""
            draft={draft}
            onDraft={setDraft}
            onSave={(typed) => addNote(of.id, typed.new)}
          />
        )}
        {orphans.map((name) => (
          <Orphan key={name} id={of.id} name={name} />
        ))}
        <NoteList id={of.id} notes={notes.toReversed()} />
        {!draft && notes.length === 0 && (
          <p className="muted">None yet. Notes are for whoever picks this case up next.</p>
        )}
      </div>
    </Card>
  );
}

/** A draft whose pin or note someone has removed meanwhile. */
function Orphan({ id, name }: { id: number; name: string }) {
  const [draft, setDraft] = useDraft(name);
  if (!draft) return null;
  return (
    <>
      <Notice tone="warning">What you were writing on was removed. Here is your text.</Notice>
      <Editor
        label="Rescued note"
        verb="Save it on the case"
        stored={draft.old}
        draft={draft}
        onDraft={setDraft}
        onSave={(typed) => addNote(id, typed.new)}
      />
    </>
  );
}

export function NoteList({ id, notes }: { id: number; notes: Note[] }) {
  if (notes.length === 0) return null;
  return (
    <ul className="case-notes">
      {notes.map((note) => (
        <NoteItem key={note.id} id={id} note={note} />
      ))}
    </ul>
  );
}

function NoteItem({ id, note }: { id: number; note: Note }) {
  const { name, role, permissions } = useUser();
  const isOwn = permissions.includes("investigate") && nameOf(note.written_by) === name;
  const [draft, setDraft] = useDraft(`${id}.note.${note.id}`);
  return (
    <li>
      <div className="row small muted">
        <Person actor={note.written_by} />
        <Ago at={note.written_at} />
        {note.edited_at && note.edited_by && (
          <span>
            · edited by <Person actor={note.edited_by} /> <Ago at={note.edited_at} />
          </span>
        )}
        {(isOwn || role === "admin") && !draft && (
          <span className="case-note-actions">
            <button
              className="button quiet compact"
              onClick={() => setDraft({ old: note.text, new: note.text })}
            >
              Edit
            </button>
            <AskButton
              label="Remove"
              look="quiet compact"
              title="Remove this note"
              verb="Remove the note"
              onSubmit={() => removeNote(id, note.id)}
            >
              <p>Its text is deleted for everyone. The ledger keeps who wrote and removed it.</p>
            </AskButton>
          </span>
        )}
      </div>
      {draft ? (
        <Editor
          label="Note"
          stored={note.text}
          draft={draft}
          onDraft={setDraft}
          onSave={(typed) => editNote(id, note.id, typed)}
        />
      ) : (
        <Paragraphs text={note.text} />
      )}
    </li>
  );
}
