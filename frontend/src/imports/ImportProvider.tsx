import { useCallback, useEffect, useEffectEvent, useRef, useState, type ReactNode } from "react";
import { State } from "../ui/feedback";
import { useCan } from "../ui/session";
import { StartImport } from "./context";
import { droppedFiles } from "./dropped";
import { ImportDialog } from "./ImportDialog";
import "./imports.css";

/** Lets every page take dropped or chosen files. */
export function ImportProvider({ children }: { children: ReactNode }) {
  const [files, setFiles] = useState<File[]>([]);
  const [unreadable, setUnreadable] = useState(false);
  const [busy, setBusy] = useState(false);
  const [dragDepth, setDragDepth] = useState(0);
  const mayImport = useCan("import");
  const chooser = useRef<HTMLInputElement>(null);
  const choose = useCallback(() => chooser.current?.click(), []);

  function add(more: File[]) {
    const identity = (file: File) => `${file.size} ${file.lastModified} ${file.name}`;
    setFiles((chosen) => [
      ...new Map([...chosen, ...more].map((file) => [identity(file), file])).values(),
    ]);
  }
  function close() {
    setFiles([]);
    setUnreadable(false);
    setBusy(false);
  }

  const onDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (!mayImport) return;
    if (event.type === "dragenter") setDragDepth((depth) => depth + 1);
    if (event.type === "dragleave") setDragDepth((depth) => Math.max(depth - 1, 0));
    if (event.type === "dragover" && busy) event.dataTransfer.dropEffect = "none";
    if (event.type !== "drop") return;
    setDragDepth(0);
    if (!busy) droppedFiles(event.dataTransfer).then(add, () => setUnreadable(true));
  });
  useEffect(() => {
    const controller = new AbortController();
    for (const type of ["dragenter", "dragover", "dragleave", "drop"] as const) {
      window.addEventListener(type, (event) => onDrag(event), { signal: controller.signal });
    }
    return () => controller.abort();
  }, []);

  return (
    <StartImport value={choose}>
      {children}
      <input
        ref={chooser}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          add([...(target.files ?? [])]);
          target.value = "";
        }}
      />
      {dragDepth > 0 && !busy && (
        <div className="drop-overlay">
          <State icon="upload" title="Drop to import" />
        </div>
      )}
      {(files.length > 0 || unreadable) && (
        <ImportDialog
          files={files}
          unreadable={unreadable}
          onChange={setFiles}
          onBusy={setBusy}
          onClose={close}
        />
      )}
    </StartImport>
  );
}
