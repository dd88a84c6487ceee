// Elements are built only here, and a string only ever becomes a text node.

// el("div.a.b", child, ...) skips children that are false, null or undefined.
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((c) => c !== false && c != null));
  return node;
}

// flag adds each class whose condition holds.
export function flag(node, conditions) {
  for (const [name, holds] of Object.entries(conditions)) node.classList.toggle(name, Boolean(holds));
  return node;
}

export function styled(node, style) {
  Object.assign(node.style, style);
  return node;
}

export const number = (n) => n.toLocaleString("en");
export const count = (n, noun, plural = noun + "s") => `${number(n)} ${n === 1 ? noun : plural}`;
export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

export function figure(kind, title, caption, ...body) {
  return el(`figure.${kind}`, el("figcaption", el("b", title), " ", el("span", caption)), body);
}

export function meter(share) {
  return el("div.meter", styled(el("i"), { width: `${100 * Math.min(Math.max(share, 0), 1)}%` }));
}

// abridge draws the first and last items, and a few that stand out. A note takes the place of each gap.
export function abridge(items, { head, tail, standsOut, noun }, draw) {
  const drawn = [];
  let extra = head, gap = 0;
  const closeGap = () => {
    if (gap > 0) drawn.push(el("div.gap", count(gap, "more " + noun)));
    gap = 0;
  };
  items.forEach((item, i) => {
    if (items.length <= head + tail + 2 || i < head || i >= items.length - tail || (standsOut(item) && extra-- > 0)) {
      closeGap();
      drawn.push(draw(item, i));
    } else {
      gap++;
    }
  });
  closeGap();
  return drawn;
}
