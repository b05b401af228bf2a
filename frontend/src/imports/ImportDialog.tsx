import { useEffect, useRef, useState, type SubmitEvent } from "react";
import type { ImportOptions } from "../api/types";
import { upload } from "../api/upload";
import { asError } from "../api/useAnswer";
import { importLink } from "../routing/links";
import { navigate } from "../routing/location";
import { display } from "../text/display";
import { bytes, plural } from "../text/format";
import { Logged } from "../text/Logged";
import { Sentence } from "../text/Sentence";
import { Notice } from "../ui/feedback";
import { IconButton } from "../ui/IconButton";
import { Progress, ServerProgress } from "../ui/Progress";
import { ImportOptionFields } from "./ImportOptionFields";

interface Props {
  files: File[];
  unreadable: boolean;
  onChange: (files: File[]) => void;
  onBusy: (busy: boolean) => void;
  onClose: () => void;
}

export function ImportDialog({ files, unreadable, onChange, onBusy, onClose }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const submitButton = useRef<HTMLButtonElement>(null);
  const running = useRef<AbortController>(null);
  const [options, setOptions] = useState<ImportOptions>({});
  const [sent, setSent] = useState<number>();
  const [error, setError] = useState<Error>();
  const busy = sent !== undefined;
  useEffect(() => {
    dialog.current?.showModal();
    submitButton.current?.focus();
  }, []);

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    running.current = new AbortController();
    setError(undefined);
    setSent(0);
    onBusy(true);
    try {
      const report = await upload(files, options, setSent, running.current.signal);
      onClose();
      navigate(importLink(report.id));
    } catch (thrown) {
      setError(asError(thrown));
      setSent(undefined);
      onBusy(false);
    }
  }
  function cancel() {
    running.current?.abort();
    onClose();
  }

  return (
    <dialog
      ref={dialog}
      aria-labelledby="import-title"
      onClose={cancel}
      onCancel={(event) => busy && event.preventDefault()}
    >
      <form className="stack import-form" onSubmit={(event) => void submit(event)}>
        <h2 id="import-title">Import {plural(files.length, "file")}</h2>
        <fieldset className="stack import-form" disabled={busy}>
          <ul className="code-block chosen-files">
            {files.map((file, position) => (
              <li key={position} className="row">
                <span className="grow">
                  <Logged text={file.name} />
                </span>
                <span className="muted number">{bytes(file.size)}</span>
                <IconButton
                  icon="close"
                  label={`Leave out ${display(file.name)}`}
                  compact
                  onClick={() => onChange(files.toSpliced(position, 1))}
                />
              </li>
            ))}
          </ul>
          <ImportOptionFields options={options} onChange={setOptions} />
        </fieldset>
        {unreadable && (
          <Notice tone="warning">
            A dropped folder could not be read, so that drop was left out. Pack it with tar, and
            drop the archive.
          </Notice>
        )}
        {error && (
          <Notice tone="danger">
            <Sentence text={error.message} />
          </Notice>
        )}
        {busy &&
          (sent < 1 ? (
            <Progress name="Uploading" fraction={sent} amount={`${Math.floor(sent * 100)}%`} />
          ) : (
            <ServerProgress fallback="Sealing and indexing" />
          ))}
        <div className="row dialog-actions">
          {/* Once the server has the files, it finishes whether or not the page waits. */}
          <button type="button" className="button" onClick={cancel}>
            {sent === 1 ? "Stop waiting" : "Cancel"}
          </button>
          <button
            ref={submitButton}
            className="button primary"
            disabled={busy || files.length === 0}
          >
            Import
          </button>
        </div>
      </form>
    </dialog>
  );
}
