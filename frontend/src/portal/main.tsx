import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import "./styles.css";
import { ErrorBoundary } from "../ui/ErrorBoundary";
import { applyTheme } from "../ui/theme";
import { Portal } from "./Portal";

applyTheme();
const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <StrictMode>
      <ErrorBoundary>
        <Portal />
      </ErrorBoundary>
    </StrictMode>,
  );
}
