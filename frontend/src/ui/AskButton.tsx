import { useState, type ReactNode } from "react";
import { refreshLive } from "../api/useLive";
import { Ask } from "./dialogs";
import type { Typed } from "./forms";

interface Props {
  label: ReactNode;
  /** The button's classes, after `button`. */
  look?: string;
  title: string;
  verb: string;
  onSubmit: (typed: Typed) => Promise<unknown>;
  children: ReactNode;
}

/** A button that asks in a dialog, makes the change, and brings the page up to date. */
export function AskButton({ label, look = "", onSubmit, ...dialog }: Props) {
  const [isAsking, setAsking] = useState(false);
  async function submit(typed: Typed) {
    await onSubmit(typed);
    setAsking(false);
    refreshLive();
  }
  return (
    <>
      <button className={`button ${look}`} title={dialog.title} onClick={() => setAsking(true)}>
        {label}
      </button>
      {isAsking && <Ask {...dialog} onSubmit={submit} onClose={() => setAsking(false)} />}
    </>
  );
}
