// Addresses are fragments, so the server never sees what was searched for.

import { queryString } from "./api.js";

export function address(path, query = {}) {
  const text = queryString(query);
  return text ? `#${path}?${text}` : `#${path}`;
}

export const refresh = () => dispatchEvent(new Event("refresh"));

export function go(path, query) {
  const target = address(path, query);
  if (location.hash === target) refresh();
  else location.hash = target;
}
