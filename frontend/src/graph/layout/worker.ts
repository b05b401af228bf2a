import { layOut } from "./layout";
import type { LayoutRequest } from "./types";

self.onmessage = (message: MessageEvent<LayoutRequest>) => {
  self.postMessage(layOut(message.data));
};
