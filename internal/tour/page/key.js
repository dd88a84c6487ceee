// One key: what it costs, and each structure that it is made of.
import { drawBlock } from "./block.js";
import { drawDict } from "./dict.js";
import { count, el, number } from "./dom.js";
import { drawNodes } from "./quicklist.js";
import { drawSkiplist } from "./skiplist.js";

const maxMarked = 20;

function drawSummary(key, before) {
  const growth = before ? key.Bytes - before.Bytes : 0;
  const converted = before && before.Encoding !== key.Encoding;
  const isString = key.Type === "string";
  return el("div.summary",
    el("div.identity", el("h2", key.Name || '""'),
      el("p", `${key.Type} of ${count(key.Len, isString ? "byte" : "element")} `,
        converted && [el("span.badge.was", before.Encoding), " → "],
        el(converted ? "span.badge.now.changed" : "span.badge.now", key.Encoding))),
    el("div.cost", el("b", number(key.Bytes)), " bytes used ",
      growth !== 0 && el(growth > 0 ? "span.more" : "span.less", (growth > 0 ? "+" : "−") + number(Math.abs(growth))),
      !isString && el("p", `${(key.Bytes / key.Len).toFixed(1)} an element`)));
}

// drawKey marks what differs from before, which is the same key a moment ago, or undefined.
export function drawKey(key, before) {
  if (!key) return el("section.card.key", el("p.gap", "No live key is in focus. Name one in a command, or pick one from the keyspace."));
  const read = new Set(key.Read);
  const block = (b, title) => drawBlock(b, before?.Blocks.find((old) => old.Kind === b.Kind), read, title);
  const [entry, value] = key.Blocks;
  const oneNode = key.Nodes?.length === 1;
  // After a bulk load nearly everything is new, and marks would hide the rest.
  const recent = Math.abs(key.Len - before?.Len) <= maxMarked ? before : undefined;
  const order = key.Skiplist && drawSkiplist(key, recent?.Skiplist);
  const table = key.Table && drawDict(key.Table, recent?.Table, read, key.Skiplist ? 12 : 32);
  const card = el("section.card.key",
    drawSummary(key, before),
    key.Nodes && drawNodes(key.Nodes, before?.Nodes),
    value && block(value, key.Nodes && !oneNode ? "ziplist of the first node" : value.Kind),
    read.size > 0 && !key.Path ? [table, order] : [order, table], // first the one that the command used
    key.Partial && el("p.gap", "Part of this value is not drawn."),
    block(entry));
  const legend = Object.entries({ changed: "changed", moved: "rehashed", read: key.Path ? "reached" : "found", skipped: "skipped by the search" })
    .filter(([mark]) => card.querySelector(`figure .${mark}`))
    .map(([mark, meaning]) => el("span", el(`i.${mark}`), meaning));
  card.firstChild.after(el("div.legend", legend));
  return card;
}
