import type { Tone } from "../ui/feedback";

interface Assurance {
  name: string;
  /** What the seal proves, and what it does not. */
  meaning: string;
  tone: Tone;
}

const KNOWN = new Map<string, Assurance>([
  [
    "server",
    {
      name: "Sealed on arrival",
      meaning:
        "This server sealed the lines when it received them. A later change would show. The seal says nothing about what was done to the log before then.",
      tone: "neutral",
    },
  ],
  [
    "software",
    {
      name: "Sealed on the host",
      meaning:
        "The host’s agent sealed the lines with a key that it keeps in software. A later change would show. Someone who already had root there could have forged them.",
      tone: "accent",
    },
  ],
]);

export function assurance(level: string): Assurance {
  return (
    KNOWN.get(level) ?? {
      name: level,
      meaning: "This page does not know that kind of seal, so it claims nothing for it.",
      tone: "warning",
    }
  );
}
