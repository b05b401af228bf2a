import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import "./styles/index.css";
import { App } from "./shell/App";
import { restoreZone } from "./text/zone";
import { ErrorBoundary } from "./ui/ErrorBoundary";
import { applyTheme } from "./ui/theme";

applyTheme();
restoreZone();
const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <StrictMode>
      <ErrorBoundary>
        <App />
      </ErrorBoundary>
    </StrictMode>,
  );
}
