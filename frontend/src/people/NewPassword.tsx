import { Field, type Typed } from "../ui/forms";

/** The hidden name tells a password manager whose password this is. */
export function NewPassword({ user }: { user: string }) {
  const field = { type: "password", autoComplete: "new-password", required: true };
  return (
    <>
      <input hidden readOnly autoComplete="username" value={user} />
      <Field
        {...field}
        label="New password"
        name="password"
        minLength={12}
        hint="At least 12 characters. A few words make a good one."
      />
      <Field {...field} label="Once more" name="again" />
    </>
  );
}

export function typedPassword(typed: Typed): string {
  if (typed("password") !== typed("again")) {
    throw new Error("The two passwords differ; type them again.");
  }
  return typed("password");
}
