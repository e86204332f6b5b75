// Text, times and numbers.

import { h } from "./dom.js";

/** Somebody else's text, in a box that its direction controls, long words and stacked accents cannot leave. */
export const stored = (text) => text != null && h("bdi", { class: "stored" }, text);

const TAG_OFFSET = 0xe0000;
// A run of tag characters, which spell ASCII unseen, or one other character that draws nothing.
const INVISIBLE =
  /([\u{e0020}-\u{e007e}]+|(?![\n\t]|\r\n)[\p{Default_Ignorable_Code_Point}\p{Cc}\p{Cf}\p{Zl}\p{Zp}\u2800])/u;

function nameOf(invisible) {
  const points = [...invisible].map((character) => character.codePointAt(0));
  if (points[0] >= TAG_OFFSET + 0x20 && points[0] <= TAG_OFFSET + 0x7e) {
    return `hidden: ${points.map((point) => String.fromCodePoint(point - TAG_OFFSET)).join("")}`;
  }
  return `U+${points[0].toString(16).toUpperCase().padStart(4, "0")}`;
}

/** Stored text as a model reads it, with each invisible character spelled out. */
export const revealed = (text) =>
  text != null && stored(text.split(INVISIBLE).map((part, at) => (at % 2 ? h("mark", {}, nameOf(part)) : part)));

export const words = (code) => code.toLowerCase().replaceAll("_", " ");
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString()} ${count === 1 ? one : many}`;
export const memoryCount = (count) => counted(count, "memory", "memories");
export const score = (value) => value?.toFixed(2) ?? "–";

const SHORT_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const PRECISE_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const time = (instant, { seconds = false } = {}) =>
  instant &&
  h("time", { datetime: instant, title: instant }, (seconds ? PRECISE_TIME : SHORT_TIME).format(new Date(instant)));

/** The instant that a datetime-local control names. */
export const instantOf = (local) => local && new Date(local).toISOString();

export const commaSeparated = (text) =>
  text
    ?.split(",")
    .map((item) => item.trim())
    .filter(Boolean);
