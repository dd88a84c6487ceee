// Every key of the sandbox, with its time to live and its usage: a table of a few keys, or tiles of many.
import { count, el, flag, meter, number } from "./dom.js";

const maxRows = 16, maxGhosts = 40;
const seconds = (ms) => `${number(Math.round(ms / 100) / 10)}\u00a0s`;
const byName = new Intl.Collator("en", { numeric: true }).compare;
const isDead = (key) => key.TTL < 0;

// fateOf names a cause only if it accounts for every key that went.
function fateOf(view, before, gone) {
  if (view.Stats.Evicted - before.Stats.Evicted >= gone) return "evicted";
  return view.Stats.Expired - before.Stats.Expired >= gone ? "expired" : "removed";
}

// usageOf says how to show what the eviction policy knows of each key.
function usageOf(view) {
  if (view.Policy.endsWith("lfu")) {
    const most = Math.max(20, ...view.Keys.map((k) => k.Frequency));
    return { name: "LFU counter", text: (k) => k.Frequency, share: (k) => k.Frequency / most, heat: (k) => (k.Frequency - 5) / (most - 5) };
  }
  const most = Math.max(60_000, ...view.Keys.map((k) => k.Idle));
  return { name: "idle time", text: (k) => seconds(k.Idle), share: (k) => k.Idle / most, heat: (k) => 1 - k.Idle / most };
}

function drawTable(keys, usage, link) {
  const mostTTL = Math.max(60_000, ...keys.map((k) => k.TTL));
  const gauge = (kind, text, share) => el(`td.${kind}`, el("div.gauge", el("span", text), meter(share)));
  const drawTTL = (k) => {
    if (k.TTL === null) return el("td.never", "none");
    return isDead(k) ? el("td", el("b", "dead "), `for ${seconds(-k.TTL)}`) : gauge("ttl", seconds(k.TTL), k.TTL / mostTTL);
  };
  const drawRow = (k) => {
    if (k.fate) return el("tr.gone", el("td", el("s", k.Name)), el("td.encoding"), el("td"), el("td", el("b", k.fate)), el("td"));
    return flag(el("tr", el("td", link(k)), el("td.encoding", k.Encoding), el("td", number(k.Bytes)), drawTTL(k),
      gauge("usage", usage.text(k), usage.share(k))), { dead: isDead(k), added: k.added });
  };
  return el("table",
    el("thead", el("tr", el("th", "key"), el("th.encoding", "encoding"), el("th", "bytes"), el("th", "TTL"), el("th", usage.name))),
    el("tbody", keys.map(drawRow)));
}

function drawTiles(keys, usage, link) {
  return el("div.tiles", keys.map((k) => {
    if (k.fate) return el("div.tile.gone", el("s", k.Name), el("small", k.fate));
    const tile = link(k);
    tile.append(el("small", isDead(k) ? "dead" : usage.text(k)));
    tile.style.setProperty("--heat", Math.max(usage.heat(k), 0));
    return flag(tile, { tile: true, dead: isDead(k), changed: k.added });
  }));
}

export function drawKeyspace(view, before, look) {
  const ids = new Set(view.Keys.map((k) => k.ID)), earlier = new Set(before?.Keys.map((k) => k.ID));
  const gone = (before?.Keys ?? []).filter((k) => !ids.has(k.ID));
  const fate = gone.length > 0 && fateOf(view, before, gone.length);
  // When most keys are new, marking each would say nothing.
  const marked = before && gone.length <= maxGhosts;
  const keys = [...view.Keys.map((k) => ({ ...k, added: marked && !earlier.has(k.ID) })), ...(marked ? gone : []).map((k) => ({ ...k, fate }))]
    .sort((a, b) => byName(a.Name, b.Name));

  const link = (k) => {
    const button = el("button", el("span", k.Name || '""'));
    button.dataset.id = k.ID;
    button.onclick = () => look(k.ID);
    return button;
  };
  const fact = (name, value) => el("div", el("dt", name), el("dd", value));
  const usage = usageOf(view), tiled = keys.length > maxRows;
  return el("section.card.keyspace",
    el("h2", "Keyspace ", tiled && el("span", `each key with its ${usage.name}`)),
    el("dl", fact("keys", `${view.Stats.Keys} of ${view.MaxKeys}`), fact("bytes, with tables", `${number(view.Stats.Memory)} of ${number(view.MaxMemory)}`),
      fact("policy", view.Policy), fact("clock", `+${seconds(view.Elapsed)}`), fact("sweep", view.Lazy ? "off" : "on"),
      fact("expired", number(view.Stats.Expired)), fact("evicted", number(view.Stats.Evicted))),
    (tiled ? drawTiles : drawTable)(keys, usage, link),
    gone.length > maxGhosts && el("p.gap", `${count(gone.length, "key")} of the last picture were ${fate}.`));
}
