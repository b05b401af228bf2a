import { useId, useState, type KeyboardEvent, type SubmitEvent } from "react";
import { Icon } from "../ui/Icon";
import { useUser } from "../ui/session";
import { useShortcut } from "../ui/useShortcut";
import { QueryInput } from "./query/QueryInput";
import { rememberQuery } from "./query/recent";
import { TimePicker } from "./time/TimePicker";
import { changeView, type View } from "./view";

/** The page's one-key shortcuts work only outside the field. */
function leaveOnEscape(event: KeyboardEvent) {
  if (event.key === "Escape" && !event.isDefaultPrevented()) (event.target as HTMLElement).blur();
}

export function QueryBar({ view, onRepeat }: { view: View; onRepeat: () => void }) {
  // A draft belongs to the query that it was typed over, and goes when the URL moves on.
  const [draft, setDraft] = useState({ over: view.query, text: view.query });
  if (draft.over !== view.query) setDraft({ over: view.query, text: view.query });
  const user = useUser().name;
  const [form, input] = [useId(), useId()];
  useShortcut("/", () =>
    document.querySelector<HTMLInputElement>(`#${CSS.escape(input)}`)?.select(),
  );

  function submit(event: SubmitEvent) {
    event.preventDefault();
    rememberQuery(user, draft.text);
    if (draft.text === view.query) onRepeat();
    else changeView({ query: draft.text, event: "" });
  }

  return (
    <div className="query-bar" role="search">
      <form id={form} className="grow" onSubmit={submit} onKeyDown={leaveOnEscape}>
        <QueryInput
          id={input}
          label="Query"
          placeholder="A word, or fields: process.name:curl and not user.id:0"
          autoFocus={!view.query && !view.event}
          value={draft.text}
          onChange={(text) => setDraft({ ...draft, text })}
        />
      </form>
      {!view.tail && <TimePicker range={{ from: view.from, to: view.to }} onChange={changeView} />}
      <button className="button primary" form={form}>
        <Icon name="search" />
        Search
      </button>
    </div>
  );
}
