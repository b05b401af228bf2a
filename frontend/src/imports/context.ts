import { createContext } from "react";

/** Opens the import dialog. */
export const StartImport = createContext<() => void>(() => undefined);
