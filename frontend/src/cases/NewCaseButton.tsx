import { createCase } from "../api/cases";
import { caseLink } from "../routing/links";
import { navigate } from "../routing/location";
import { AskButton } from "../ui/AskButton";
import { Field, type Typed } from "../ui/forms";
import { useCan } from "../ui/session";
import { useCurrentCase } from "./currentCase";
import { typedTags } from "./Tags";

export function NewCaseButton({ look }: { look: string }) {
  const [, choose] = useCurrentCase();
  if (!useCan("investigate")) return null;
  async function open(typed: Typed) {
    const { id } = await createCase({ title: typed("title"), tags: typedTags(typed("tags")) });
    choose(id);
    navigate(caseLink(id));
  }
  return (
    <AskButton
      label="New case…"
      look={look}
      title="Open a case"
      verb="Open the case"
      onSubmit={open}
    >
      <Field label="Title" name="title" required spellCheck maxLength={200} />
      <Field label="Tags" name="tags" hint="Optional, with commas between them." />
      <p className="muted">It becomes your current case: one click on Pin goes to it.</p>
    </AskButton>
  );
}
