import { useEffect } from "react";
import { display } from "../text/display";

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${display(title)} · Sealtrace`;
  }, [title]);
}
