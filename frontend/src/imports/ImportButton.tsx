import { use } from "react";
import { Icon } from "../ui/Icon";
import { useCan } from "../ui/session";
import { StartImport } from "./context";

export function ImportButton({ primary = false }) {
  const start = use(StartImport);
  if (!useCan("import")) return null;
  return (
    <button className={primary ? "button primary" : "button"} onClick={start}>
      <Icon name="upload" />
      <span>{primary ? "Choose files" : "Import logs"}</span>
    </button>
  );
}
