import { use } from "react";
import { Icon } from "../ui/Icon";
import { StartImport } from "./context";

export function ImportButton({ primary = false }) {
  return (
    <button className={primary ? "button primary" : "button"} onClick={use(StartImport)}>
      <Icon name="upload" />
      {primary ? "Choose files" : "Import logs"}
    </button>
  );
}
