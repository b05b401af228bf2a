import { useUser } from "../ui/session";

/** Beside an answer of "nothing found", which for a masked role is not the whole truth. */
export function MaskedNote() {
  if (useUser().sees_secrets) return null;
  return (
    <p className="muted">
      Secrets in command lines are masked for your role, and what is masked is not searched.
    </p>
  );
}
