import { useId } from "react";
import { addClassification, changeClassification, getClassifications } from "../api/classified";
import { useAnswer } from "../api/useAnswer";
import { valueOf } from "../api/useLive";
import { Link } from "../routing/Link";
import { classificationLink } from "../routing/links";
import { navigate } from "../routing/location";
import { Logged } from "../text/Logged";
import { AskButton } from "../ui/AskButton";
import { typedList } from "../ui/fields";
import { Field, type Typed } from "../ui/forms";
import { Icon } from "../ui/Icon";
import { useCan } from "../ui/session";
import { lines, type Classification } from "./model";

interface Props {
  path?: string;
  host?: string | null;
}

/** Offers to classify a file, or leads to its classification if it has one. */
export function ClassifyButton({ path, host }: Props) {
  const known = valueOf(useAnswer(getClassifications))?.classifications.find(
    (it) => it.pattern === path && (!it.host || it.host === host),
  );
  if (!known) return <AddButton path={path} host={host} label="Classify…" look="compact" />;
  return (
    <Link className="button compact" to={classificationLink(known.id)}>
      <Icon name="tag" />
      Classified as <Logged variant="prose" text={known.label} limit={24} />
    </Link>
  );
}

export function AddButton({ path, host, label, look }: Props & { label: string; look: string }) {
  if (!useCan("investigate")) return null;
  async function add(typed: Typed) {
    const { folders, ...rest } = terms(typed);
    const { id } = await addClassification({
      ...rest,
      folders: folders.length ? folders : null,
      pattern: typed("pattern").trim(),
      host: typed("host").trim() || null,
    });
    navigate(classificationLink(id));
  }
  return (
    <AskButton
      label={
        <>
          <Icon name="tag" />
          {label}
        </>
      }
      look={look}
      title="Classify files"
      verb="Classify"
      onSubmit={add}
    >
      <Field
        label="Path or pattern"
        name="pattern"
        required
        defaultValue={path}
        placeholder="/srv/hr/*.csv"
        hint="* and ? match within a name, and ** across folders. End a folder with /."
      />
      <Field label="Label" name="label" required maxLength={80} placeholder="Payroll" />
      <Field label="Host" name="host" defaultValue={host ?? ""} placeholder="Any host" />
      <Places unlessGiven="With none, the files’ own folder is permitted." />
      <p className="muted">Each escape raises an alert, including those already in the log.</p>
    </AskButton>
  );
}

export function ChangeButton({ classification }: { classification: Classification }) {
  const { id, label, folders, peers } = classification;
  return (
    <AskButton
      label="Change…"
      title="Change this classification"
      verb="Save"
      onSubmit={(typed) => changeClassification(id, terms(typed))}
    >
      <Field label="Label" name="label" required maxLength={80} defaultValue={label} />
      <Places folders={folders} peers={peers} unlessGiven="With none, every copy is an escape." />
    </AskButton>
  );
}

function terms(typed: Typed) {
  return {
    label: typed("label"),
    folders: lines(typed("folders")),
    peers: typedList(typed("peers")),
  };
}

interface PlacesProps {
  folders?: string[];
  peers?: string[];
  unlessGiven: string;
}

function Places({ folders = [], peers = [], unlessGiven }: PlacesProps) {
  const id = useId();
  return (
    <>
      <div className="field">
        <label htmlFor={id}>Permitted folders</label>
        <textarea
          id={id}
          className="input mono permitted"
          name="folders"
          spellCheck={false}
          defaultValue={folders.join("\n")}
          aria-describedby={`${id}-hint`}
        />
        <span id={`${id}-hint`} className="muted small">
          One a line; patterns work here too. {unlessGiven}
        </span>
      </div>
      <Field
        label="Permitted peers"
        name="peers"
        defaultValue={peers.join(", ")}
        placeholder="None"
        hint="IPs, ranges such as 10.2.0.0/16, or Unix sockets: a backup server, say."
      />
    </>
  );
}
