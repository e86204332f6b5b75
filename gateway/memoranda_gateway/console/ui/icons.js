import { svg } from "./dom.js";

const PATHS = {
  memories: "M12 3 3 8l9 5 9-5-9-5ZM3 12.5l9 5 9-5M3 17l9 5 9-5",
  quarantine: "M12 3 4 6v6c0 4.5 3.2 7.7 8 9 4.8-1.3 8-4.5 8-9V6l-8-3ZM12 8v5M12 16v.1",
  contradictions: "M4 8h15M15 4l4 4-4 4M20 16H5M9 12l-4 4 4 4",
  feed: "M3 12h4l3-8 4 16 3-8h4",
  erasures: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  evals: "M4 4v16h16M9 16v-4M13 16V7M17 16v-6",
  keys: "M12 16a4 4 0 1 1-8 0 4 4 0 0 1 8 0ZM11 13l9-9M16 8l3 3M19 5l2 2",
  webhooks: "M21 3 10 14M21 3l-7 18-4-7-7-4 18-7Z",
  theme: "M20 14A8 8 0 1 1 10 4a6.5 6.5 0 0 0 10 10Z",
  leave: "M10 4H5v16h5M15 8l4 4-4 4M19 12H9",
};

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
