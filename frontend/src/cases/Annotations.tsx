import type { ReactNode } from "react";
import { addNote, removePin, tagPin, type CaseDetail, type Pin } from "../api/cases";
import { AskButton } from "../ui/AskButton";
import { Icon } from "../ui/Icon";
import { useCan } from "../ui/session";
import { Editor } from "./Editor";
import { BLANK, NoteList } from "./notes";
import { Tags } from "./Tags";
import { useDraft } from "./useDraft";

export function pinTags({ pins }: CaseDetail): string[] {
  return [...new Set(pins.flatMap((pin) => pin.tags))].sort();
}

interface Props {
  of: CaseDetail;
  pin: Pin;
  /** Further buttons, which lead the row. */
  children: ReactNode;
}

/** A pin's tags and notes, and the buttons that change them. */
export function Annotations({ of, pin, children }: Props) {
  const canChange = useCan("investigate");
  const [draft, setDraft] = useDraft(`${of.id}.pin.${pin.id}`);
  return (
    <>
      <div className="case-actions">
        {children}
        <Tags
          tags={pin.tags}
          known={pinTags(of)}
          onChange={(tags) => tagPin(of.id, pin.id, tags)}
        />
        {canChange && (
          <>
            <button className="button quiet compact" onClick={() => setDraft(draft ?? BLANK)}>
              <Icon name="note" />
              Note
            </button>
            <AskButton
              label="Unpin"
              look="quiet compact case-unpin"
              title={`Unpin this ${pin.kind}`}
              verb="Unpin"
              onSubmit={() => removePin(of.id, pin.id)}
            >
              <p>
                It leaves the case for everyone. Its notes move to the case’s own, and its evidence
                stays held until the case is released.
              </p>
            </AskButton>
          </>
        )}
      </div>
      <NoteList id={of.id} notes={of.notes.filter((note) => note.pin === pin.id)} />
      {draft && (
        <Editor
          label={`Note on this ${pin.kind}`}
          verb="Save the note"
          stored=""
          draft={draft}
          onDraft={setDraft}
          onSave={(typed) => addNote(of.id, typed.new, pin.id)}
        />
      )}
    </>
  );
}
