// The nodes of a list, each with how much of its size it really takes.
import { abridge, count, el, figure, flag, meter, number } from "./dom.js";

export function drawNodes(nodes, before) {
  const id = (n) => JSON.stringify([n.First, n.Last, n.Len, n.Size, n.Compressed]);
  const earlier = new Set(before?.map(id));
  const isChanged = (n) => before && !earlier.has(id(n));
  const drawn = abridge(nodes, { head: 8, tail: 4, noun: "node", standsOut: isChanged }, (n) => flag(
    el("div.node",
      el("span.badge", n.Compressed ? "LZF" : n.Plain ? "plain" : "ziplist"),
      el("b", count(n.Len, "element")),
      meter(n.Stored / n.Size),
      el("div.size", n.Compressed && `${number(n.Size)} → `, count(n.Stored, "byte")),
      !n.Plain && el("div.ends", el("div", n.First), n.Len > 1 && el("div", n.Last))),
    { compressed: n.Compressed, plain: n.Plain, changed: isChanged(n) }));
  return figure("quicklist", "quicklist", `${count(nodes.length, "node")}, front to back`, el("div.nodes", drawn));
}
