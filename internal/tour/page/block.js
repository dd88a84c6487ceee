// A run of bytes, coloured by field: an entry, an sds, an intset or a ziplist.
import { abridge, count, el, figure, flag, number, styled } from "./dom.js";

const shownBytes = 12;
const roles = {
  prevlen: "link", pointer: "link", encoding: "tag", key: "tag", data: "data", spare: "spare",
};
const roleOf = (field) => roles[field.Name] ?? "header";

// groupsOf gathers the fields of each element. Its id stays the same when it moves, and tells duplicates apart.
function groupsOf(block) {
  const groups = [], seen = new Map();
  for (const field of block?.Fields ?? []) {
    if (field.Element < 0 || groups.at(-1).element !== field.Element) groups.push({ element: field.Element, fields: [] });
    groups.at(-1).fields.push(field);
  }
  for (const group of groups) {
    const name = group.element < 0 ? group.fields[0].Name : `=${group.fields.at(-1).Value}`;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    group.id = `${seen.get(name)} ${name}`;
  }
  return groups;
}

function drawBytes(field, most) {
  if (!field.Bytes) return field.Size === 0 ? el("em", "none") : el("em", count(field.Size, "byte"));
  const bytes = [...atob(field.Bytes)].slice(0, field.Size > most ? most / 3 : most);
  return [
    bytes.map((b) => el("span", b.charCodeAt(0).toString(16).padStart(2, "0"))),
    bytes.length < field.Size && el("em", `+${number(field.Size - bytes.length)}`),
  ];
}

function drawField(field, changed, most) {
  const node = el(`div.field.${roleOf(field)}`,
    el("div.name", field.Name), el("div.bytes", drawBytes(field, most)), el("div.value", field.Value));
  node.dataset.name = field.Name;
  node.title = `${field.Name}: ${count(field.Size, "byte")} at offset ${field.Offset}\n${field.Value}`;
  return flag(node, { changed });
}

// drawBlock marks what differs from the block before, if there is one.
export function drawBlock(block, before, read, title = block.Kind) {
  const earlier = new Map(groupsOf(before).map((g) => [g.id, g.fields]));
  const groups = groupsOf(block);
  for (const group of groups) {
    group.changes = group.fields.map((field, i) => {
      const old = earlier.get(group.id)?.[i];
      // The state changes with every access, which would distract.
      return before && field.Name !== "state" && (old?.Bytes !== field.Bytes || old.Size !== field.Size || old.Value !== field.Value);
    });
    group.read = group.element >= 0 && read.has(group.fields.at(-1).Value);
  }
  const most = block.Kind === "sds" ? 3 * shownBytes : shownBytes;
  const drawn = abridge(groups, { head: 15, tail: 5, noun: "element", standsOut: (g) => g.read || g.changes.some(Boolean) },
    (g) => flag(el("div.element", g.fields.map((f, i) => drawField(f, g.changes[i], most))), { read: g.read }));
  const scale = block.Kind !== "entry" && block.Size > 0 && block.Fields.length < 300 &&
    el("div.scale", block.Fields.map((f) => styled(el(`i.${roleOf(f)}`), { flexGrow: f.Size })));
  return figure(block.Kind, title, count(block.Size, "byte"), scale, el("div.elements", drawn));
}
