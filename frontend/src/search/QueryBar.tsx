import { useRef, useState, type ChangeEvent, type SubmitEvent } from "react";
import type { Problem } from "../api/problem";
import { Sentence } from "../text/Sentence";
import { Notice } from "../ui/feedback";
import { Icon } from "../ui/Icon";
import { useShortcut } from "../ui/useShortcut";

export interface Search {
  query: string;
  from: string;
  to: string;
}

interface Props {
  search: Search;
  mistake: Problem | undefined;
  onSearch: (search: Search) => void;
}

const TIME_HINT = "UTC unless a zone is given: 2025-03-01, 2025-03-01 14:30, or now-2h";

export function QueryBar({ search, mistake, onSearch }: Props) {
  // A draft belongs to the search that it was typed over, and goes when the URL moves on.
  const base = JSON.stringify(search);
  const [draft, setDraft] = useState({ base, ...search });
  if (draft.base !== base) setDraft({ base, ...search });
  const input = useRef<HTMLInputElement>(null);
  useShortcut("/", () => input.current?.select());

  function field(name: keyof Search) {
    const onChange = (event: ChangeEvent<HTMLInputElement>) =>
      setDraft({ ...draft, [name]: event.target.value });
    return { value: draft[name], onChange, spellCheck: false };
  }
  function submit(event: SubmitEvent) {
    event.preventDefault();
    onSearch({ query: draft.query, from: draft.from.trim(), to: draft.to.trim() });
  }

  return (
    <form className="workspace-bar stack" role="search" onSubmit={submit}>
      <div className="row query-bar">
        <input
          ref={input}
          className="input mono grow"
          aria-label="Query"
          aria-invalid={mistake?.position !== undefined}
          placeholder="process.name:curl and not user.id:0"
          autoFocus={!search.query}
          {...field("query")}
        />
        <input
          className="input time"
          aria-label="From"
          title={TIME_HINT}
          placeholder="From (UTC, or now-2h)"
          {...field("from")}
        />
        <input
          className="input time"
          aria-label="To"
          title={TIME_HINT}
          placeholder="To"
          {...field("to")}
        />
        <button className="button primary">
          <Icon name="search" />
          Search
        </button>
      </div>
      {mistake && (
        <Notice tone="danger">
          <Sentence text={mistake.message} />
          {mistake.position !== undefined && (
            <MarkedQuery query={search.query} position={mistake.position} />
          )}
        </Notice>
      )}
    </form>
  );
}

function MarkedQuery({ query, position }: { query: string; position: number }) {
  const characters = Array.from(query);
  return (
    <code className="marked-query">
      {characters.slice(0, position - 1).join("")}
      <mark>{characters[position - 1] ?? " "}</mark>
      {characters.slice(position).join("")}
    </code>
  );
}
