// A dict: each chain is a column, and during a rehash it stands above the chains that it moves to.
import { abridge, count, el, figure, flag } from "./dom.js";

const bucketSlots = 6;

// placesOf maps each member to the array that holds it, named by its size.
function placesOf(table) {
  const arrays = table ? [table.Old ?? [], table.Next ?? []] : [];
  return new Map(arrays.flatMap((chains) => chains.flat(2).filter((m) => m !== null).map((m) => [m, chains.length])));
}

export function drawDict(table, before, read, columns) {
  const places = placesOf(table), earlier = placesOf(before);
  const old = table.Old ?? [], next = table.Next ?? [];
  const isNew = (member) => before && !earlier.has(member);

  const drawSlot = (member) => {
    if (member === undefined) return el("div.slot");
    const slot = el("div.slot.member", member);
    slot.title = slot.dataset.member = member;
    return flag(slot, { changed: isNew(member), moved: earlier.has(member) && earlier.get(member) !== places.get(member), read: read.has(member) });
  };
  const drawBucket = (bucket) => el("div.bucket", Array.from({ length: bucketSlots }, (_, i) => drawSlot(bucket?.[i])));
  const drawChains = (chains, group, groups, moved) => {
    const each = chains.length / groups;
    return chains.slice(group * each, (group + 1) * each).map((chain, i) => {
      const index = group * each + i;
      return flag(el("div.chain", el("div.index", index), chain.map(drawBucket)), { emptied: index < moved });
    });
  };

  const groups = Math.min(old.length, next.length || Infinity);
  const nodes = Array.from({ length: groups }, (_, g) => {
    const top = el("div.chains.old", drawChains(old, g, groups, table.Moved));
    if (next.length === 0) return top;
    const done = (g + 1) * old.length / groups <= table.Moved;
    return flag(el("div.split", top, el("div.arrow", done ? "↓ moved" : "waiting"), el("div.chains.next", drawChains(next, g, groups, 0))), { done });
  });
  const drawn = abridge(nodes, { head: columns, tail: 0, noun: "chain", standsOut: (n) => n.querySelector(".read") }, (n) => n);
  const caption = next.length > 0
    ? `rehashing: the old array of ${count(old.length, "chain")} above, the next of ${next.length} below`
    : `${count(old.length, "chain")}, load ${(places.size / (old.length * bucketSlots)).toFixed(2)}`;
  return figure("dict", "dict", caption, flag(el("div.array", drawn), { rehashing: next.length > 0 }));
}

// glide runs redraw, and lets each member that has moved fly from where it was.
export function glide(root, redraw) {
  const boxes = () => new Map([...root.querySelectorAll(".slot.member")].map((s) => [s.dataset.member, s.getBoundingClientRect()]));
  const from = boxes();
  redraw();
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const to = boxes();
  for (const slot of root.querySelectorAll(".slot.moved")) {
    const a = from.get(slot.dataset.member), b = to.get(slot.dataset.member);
    if (a) slot.animate({ translate: [`${a.x - b.x}px ${a.y - b.y}px`, "0 0"] }, { duration: 900, easing: "ease-in-out" });
  }
}
