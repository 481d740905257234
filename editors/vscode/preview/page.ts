/** Starts the preview's page. */

import type { ToPage } from "../src/previewProtocol";
import { byId, send } from "./dom";
import { listMessages } from "./lists";
import { Preview } from "./preview";

if (document.createElement("canvas").getContext("webgl2")) {
  const preview = new Preview();
  window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => preview.receive(data));
  send({ type: "ready" });
} else {
  byId("fit", HTMLElement).hidden = true;
  listMessages(["The preview needs WebGL 2, which is not available in this window. Turn on hardware acceleration."]);
}
