import { useId, useRef, useState } from "react";
import type { TagChange } from "../api/cases";
import { useAction } from "../api/useAction";
import { refreshLive } from "../api/useLive";
import { Failure } from "../ui/forms";
import { Icon } from "../ui/Icon";
import { useCan } from "../ui/session";
import { Written } from "./Written";

export function typedTags(text: string): string[] {
  return text.split(",").filter((tag) => tag.trim());
}

export function TagList({ tags }: { tags: string[] }) {
  return tags.map((tag) => (
    <span key={tag} className="case-tag">
      <Written text={tag} />
    </span>
  ));
}

interface Props {
  tags: string[];
  /** Offered while typing. */
  known?: string[];
  onChange: (change: TagChange) => Promise<unknown>;
}

export function Tags({ tags, known = [], onChange }: Props) {
  const canChange = useCan("investigate");
  const [typed, setTyped] = useState<string>();
  const action = useAction();
  const opener = useRef<HTMLButtonElement>(null);
  const offers = useId();
  if (!canChange) return <TagList tags={tags} />;

  function close() {
    setTyped(undefined);
    opener.current?.focus();
  }
  async function add(text: string) {
    await onChange({ add_tags: typedTags(text) });
    close();
    refreshLive();
  }
  return (
    <>
      {tags.map((tag) => (
        <span key={tag} className="case-tag">
          <Written text={tag} />
          <button
            aria-label={`Remove the tag ${tag}`}
            onClick={() => action.run(() => onChange({ remove_tags: [tag] }).then(refreshLive))}
          >
            <Icon name="close" />
          </button>
        </span>
      ))}
      {typed !== undefined && (
        <form
          onSubmit={(event) => {
            event.preventDefault();
            action.run(() => add(typed));
          }}
        >
          <input
            className="input case-tag-input"
            aria-label="New tag"
            placeholder="Tag, then Enter"
            autoFocus
            list={offers}
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
            onKeyDown={(event) => event.key === "Escape" && close()}
            onBlur={() => !typed && setTyped(undefined)}
          />
          <datalist id={offers}>
            {known.map((tag) => tags.includes(tag) || <option key={tag} value={tag} />)}
          </datalist>
        </form>
      )}
      <button ref={opener} className="button quiet compact" onClick={() => setTyped("")}>
        <Icon name="tag" />
        Tag
      </button>
      <Failure message={action.error?.message} />
    </>
  );
}
