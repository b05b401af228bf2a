import type { ComponentProps, MouseEvent } from "react";
import { navigate } from "./location";

export function Link({ to, ...props }: { to: string } & ComponentProps<"a">) {
  function follow(event: MouseEvent) {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to);
  }
  return <a {...props} href={to} onClick={follow} />;
}
