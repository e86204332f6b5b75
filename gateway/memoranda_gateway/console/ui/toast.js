import { h } from "./dom.js";

const TOAST_MS = { good: 4000, warn: 10000, bad: 10000 };

export function toast(message, tone = "good") {
  const element = h("div", { class: `toast ${tone}` }, message);
  document.getElementById("toasts").append(element);
  setTimeout(() => element.remove(), TOAST_MS[tone]);
}
