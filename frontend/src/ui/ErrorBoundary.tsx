import { Component, type ReactNode } from "react";
import { State } from "./feedback";

export class ErrorBoundary extends Component<{ children: ReactNode }, { failed: boolean }> {
  state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  render() {
    if (!this.state.failed) return this.props.children;
    return (
      <State icon="alert" tone="danger" title="This page met a bug">
        <p>Your evidence is not affected. The browser’s console has the details.</p>
        <button className="button" onClick={() => location.reload()}>
          Reload
        </button>
      </State>
    );
  }
}
