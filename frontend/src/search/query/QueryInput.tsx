import {
  useCallback,
  useId,
  useLayoutEffect,
  useRef,
  useState,
  type ComponentProps,
  type KeyboardEvent,
} from "react";
import { flushSync } from "react-dom";
import { checkQuery } from "../../api/search";
import { useAnswer } from "../../api/useAnswer";
import { valueOf } from "../../api/useLive";
import { Sentence } from "../../text/Sentence";
import { useUser } from "../../ui/session";
import { pause } from "../waiting";
import { Coloured } from "./Coloured";
import { accept, type Suggestion } from "./completion";
import { forgetQuery, recentQueries } from "./recent";
import { Suggestions } from "./Suggestions";
import { spanOfCharacters } from "./tokens";
import { useSuggestions } from "./useSuggestions";

type Props = Pick<
  ComponentProps<"input">,
  "id" | "name" | "placeholder" | "autoFocus" | "required"
> & {
  label: string;
  value: string;
  onChange: (query: string) => void;
};

const CHECK_MILLISECONDS = 350;

function useCheck(query: string) {
  const ask = useCallback(
    async (signal: AbortSignal) => {
      if (!query.trim()) return undefined;
      await pause(CHECK_MILLISECONDS, signal);
      return checkQuery(query, signal);
    },
    [query],
  );
  return valueOf(useAnswer(ask));
}

/** A query field with colours, completion and errors in place. Enter submits its form. */
export function QueryInput({ label, value, onChange, ...attributes }: Props) {
  const id = useId();
  const user = useUser().name;
  const input = useRef<HTMLInputElement>(null);
  const colours = useRef<HTMLDivElement>(null);
  const [caret, setCaret] = useState(0);
  const [isOpen, setOpen] = useState(false);
  const [active, setActive] = useState(-1);
  const [recent, setRecent] = useState<string[]>([]);
  const suggestions = useSuggestions(value, caret, isOpen, recent);
  const isListing = suggestions.length > 0;
  const chosen = suggestions[active];

  const { error, warnings = [] } = useCheck(value) ?? {};
  const remark = error?.message ?? warnings[0];
  const fault = error ? spanOfCharacters(value, error.position, error.length) : undefined;
  // A query that is only unfinished is no mistake while the way on is being offered.
  const typing = suggestions.find(({ kind }) => kind !== "recent");
  const shownFault = typing && fault && fault.start >= typing.start ? undefined : fault;

  function followScroll() {
    if (colours.current)
      colours.current.style.marginLeft = `${-(input.current?.scrollLeft ?? 0)}px`;
  }
  useLayoutEffect(followScroll);

  function open(at: number | null) {
    setCaret(at ?? 0);
    setActive(-1);
    setRecent(recentQueries(user));
    setOpen(true);
  }
  function choose(suggestion: Suggestion) {
    const after = accept(value, suggestion);
    flushSync(() => {
      onChange(after.query);
      open(after.caret);
      if (suggestion.kind === "recent") setOpen(false);
    });
    const field = input.current;
    field?.setSelectionRange(after.caret, after.caret);
    if (field && after.caret === after.query.length) field.scrollLeft = field.scrollWidth;
  }
  function onKeyDown(event: KeyboardEvent<HTMLInputElement>) {
    if (event.nativeEvent.isComposing) return;
    const { key, shiftKey, ctrlKey } = event;
    const [first] = suggestions;
    const isHalfTyped = first && first.kind !== "recent" && first.start < first.end;
    const completion = chosen ?? (isHalfTyped ? first : undefined);
    if (key === "ArrowDown" || key === "ArrowUp" || (key === " " && ctrlKey)) {
      // The place before the first option is the typed text itself.
      const places = suggestions.length + 1;
      if (isListing) setActive(((active + 1 + places + (key === "ArrowUp" ? -1 : 1)) % places) - 1);
      else open(event.currentTarget.selectionStart);
    } else if (key === "Enter" && chosen) {
      choose(chosen);
    } else if (key === "Tab" && !shiftKey && completion) {
      choose(completion);
    } else if (key === "Delete" && shiftKey && chosen?.kind === "recent") {
      forgetQuery(user, chosen.text);
      open(caret);
    } else if (key === "Escape" && isListing) {
      setOpen(false);
    } else {
      if (["Enter", "ArrowLeft", "ArrowRight", "Home", "End"].includes(key)) setOpen(false);
      return;
    }
    event.preventDefault();
  }

  return (
    <div className="query-input">
      <div className="query-field">
        <div className="query-colours mono" aria-hidden>
          <div ref={colours}>
            <Coloured query={value} fault={shownFault} />
          </div>
        </div>
        <input
          {...attributes}
          ref={input}
          className="input mono"
          role="combobox"
          aria-label={label}
          aria-autocomplete="list"
          aria-expanded={isListing}
          aria-controls={isListing ? id : undefined}
          aria-activedescendant={chosen && `${id}-${active}`}
          aria-invalid={Boolean(shownFault)}
          aria-describedby={`${id}-remark`}
          autoComplete="off"
          autoCapitalize="none"
          spellCheck={false}
          value={value}
          onChange={({ target }) => {
            onChange(target.value);
            open(target.selectionStart);
          }}
          onClick={({ currentTarget }) => open(currentTarget.selectionStart)}
          onKeyDown={onKeyDown}
          onScroll={followScroll}
          onBlur={() => setOpen(false)}
        />
        {isListing && (
          <Suggestions id={id} suggestions={suggestions} active={active} onChoose={choose} />
        )}
      </div>
      <div id={`${id}-remark`} aria-live="polite">
        {remark && !isListing && (
          <p className="query-remark small" data-tone={error ? "danger" : "warning"}>
            <Sentence text={remark} />
          </p>
        )}
      </div>
    </div>
  );
}
