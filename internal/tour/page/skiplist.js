// A skiplist: a map of its levels over the ranks, and then the nodes that matter, opened up.
import { abridge, count, el, figure, flag, number, styled, sum } from "./dom.js";

const spanOf = (node) => (node.Spans ? sum(node.Spans) : node.Members.length);

function drawMap(levels, path, total) {
  const at = (rank) => `${(100 * rank) / total}%`;
  let reached = 0;
  const lanes = levels.map((nodes, level) => ({ nodes, level })).reverse().map(({ nodes, level }) => {
    const step = path.find((s) => s.Level === level);
    const boxes = nodes.map((node, i) => flag(
      styled(el("div.box", node.Spans?.map((span) => styled(el("i"), { flexGrow: span }))), { width: at(spanOf(node)) }),
      { visited: step?.Node === i }));
    const route = step && styled(el("div.route"), { left: at(reached), width: at(step.Skipped) });
    reached += step?.Skipped ?? 0;
    return el("div.lane", el("div.level", `level ${level}`), el("div.track", boxes, route));
  });
  return el("div.map", lanes, el("div.axis", el("span", "rank 0"), el("span", number(total - 1))));
}

function drawNode(node, step, isChanged) {
  return el("div.entries", node.Members.map((member, slot) => {
    const entry = el("div.item", el("b", node.Scores[slot]), el("span", member), node.Spans && el("small", `+${node.Spans[slot]}`));
    entry.title = `${member}, score ${node.Scores[slot]}${node.Spans ? `, span ${node.Spans[slot]}` : ""}`;
    return flag(entry, { skipped: slot < step?.Slot, read: slot === step?.Slot, changed: isChanged(node, slot) });
  }));
}

function drawLevel(nodes, level, step, before) {
  const id = (node, slot) => JSON.stringify([node.Members[slot], node.Scores[slot], node.Spans?.[slot]]);
  const earlier = new Set((before?.[level] ?? []).flatMap((node) => node.Members.map((_, slot) => id(node, slot))));
  const isChanged = (node, slot) => before && !earlier.has(id(node, slot));
  const label = (i) => `level ${level}, node ${i + 1} of ${nodes.length}`;
  if (step) {
    const verb = level > 0 ? "drops" : "stops";
    return el("div.opened", el("div.label", label(step.Node), el("b", ` skips ${count(step.Skipped, "member")}, then ${verb}`)),
      drawNode(nodes[step.Node], step, isChanged));
  }
  return abridge(nodes, { head: 1, tail: 0, noun: "node", standsOut: (n) => n.Members.some((_, slot) => isChanged(n, slot)) },
    (node, i) => el("div.opened", el("div.label", label(i)), drawNode(node, undefined, isChanged)));
}

export function drawSkiplist(key, before) {
  const levels = key.Skiplist, path = key.Path ?? [];
  const skips = path.map((step) => step.Skipped);
  return figure("skiplist", "skiplist", `${count(levels.length, "level")}, ${count(levels.flat().length, "node")}; an entry shows its score, member and +span`,
    drawMap(levels, path, key.Len),
    path.length > 0 && el("p.rank", `rank of ${key.Read[0]} = `, skips.length > 1 && `${skips.join(" + ")} = `, el("b", sum(skips))),
    levels.map((nodes, level) => drawLevel(nodes, level, path.find((s) => s.Level === level), before)).reverse());
}
