/** The theme follows the system until the user picks the other one. */
import { useSyncExternalStore } from "react";

type Theme = "light" | "dark";

const KEY = "sealtrace.theme";
const CHANGED = "sealtrace:theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

export function applyTheme(): void {
  try {
    document.documentElement.dataset.theme = localStorage.getItem(KEY) ?? "";
  } catch {
    // Storage is switched off, so there is no choice to restore.
  }
}

function systemTheme(): Theme {
  return prefersDark.matches ? "dark" : "light";
}

function currentTheme(): Theme {
  const { theme } = document.documentElement.dataset;
  return theme === "light" || theme === "dark" ? theme : systemTheme();
}

export function setTheme(theme: Theme): void {
  const choice = theme === systemTheme() ? "" : theme;
  document.documentElement.dataset.theme = choice;
  window.dispatchEvent(new Event(CHANGED));
  try {
    localStorage.setItem(KEY, choice);
  } catch {
    // Storage is switched off, so the choice lasts until the next reload.
  }
}

function subscribe(onChange: () => void): () => void {
  prefersDark.addEventListener("change", onChange);
  window.addEventListener(CHANGED, onChange);
  return () => {
    prefersDark.removeEventListener("change", onChange);
    window.removeEventListener(CHANGED, onChange);
  };
}

export function useTheme(): Theme {
  return useSyncExternalStore(subscribe, currentTheme);
}
