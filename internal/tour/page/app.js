// The lessons, the console and the talk with the server.
import { glide } from "./dict.js";
import { el, fill, flag } from "./dom.js";
import { drawKey } from "./key.js";
import { drawKeyspace } from "./keyspace.js";

const $ = (id) => document.getElementById(id);
const main = document.querySelector("main");
const token = new URLSearchParams(location.search).get("token") ?? "";
const sandbox = crypto.randomUUID();
const lessons = await (await fetch("lessons.json")).json();
const maxLogged = 200;

let lesson = lessons[0], step = 0;
let untouched = false; // the sandbox holds exactly what the steps so far have made
let view; // the last that the server sent
let queue = Promise.resolve(), waiting = 0;

// enqueue runs tasks one at a time, so that quick keys cannot overtake each other.
function enqueue(task) {
  waiting++;
  main.ariaBusy = "true";
  queue = queue.then(task).then(() => { $("trouble").hidden = true; }, (error) => {
    untouched = false;
    fill($("trouble"), error.message).hidden = false;
  }).then(() => { main.ariaBusy = String(--waiting > 0); });
}

async function send(request) {
  const response = await fetch("run", {
    method: "POST", headers: { "Tour-Token": token }, body: JSON.stringify({ Sandbox: sandbox, ...request }),
  }).catch(() => { throw new Error("The tour does not answer. Is redkit tour still running?"); });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function log(exchanges) {
  const lines = $("log");
  for (const line of lines.children) line.classList.add("earlier");
  lines.append(...exchanges.map((e) => flag(el("div.exchange", el("div.line", e.Line), el("div.reply", e.Reply)), { failed: e.Failed })));
  while (lines.children.length > maxLogged) lines.firstChild.remove();
  lines.scrollTop = lines.scrollHeight;
}

async function run(request) {
  const before = view;
  view = await send(request);
  log(view.Log);
  const sameKey = before?.Focus?.Name === view.Focus?.Name;
  const cards = [drawKey(view.Focus, sameKey ? before?.Focus ?? undefined : undefined), drawKeyspace(view, before, look)];
  glide($("stage"), () => fill($("stage"), lesson.keyspace ? cards.reverse() : cards));
}

function look(id) {
  enqueue(async () => {
    await run({ Focus: id });
    [...$("stage").querySelectorAll("button")].find((b) => b.dataset.id === id)?.focus({ preventScroll: true });
    document.querySelector(".key").scrollIntoView({ block: "nearest" });
  });
}

// prose turns a lesson's lines into paragraphs, with `code` and **emphasis**.
function prose(text) {
  return text.split("\n").map((line) => el("p", line.split(/(`.*?`|\*\*.*?\*\*)/).map((part, i) => {
    if (i % 2 === 0) return part;
    return part.startsWith("`") ? el("code", part.slice(1, -1)) : el("strong", part.slice(2, -2));
  })));
}

function showLesson() {
  const { title, text } = lesson.steps[step];
  const last = step === lesson.steps.length - 1;
  document.title = `${lesson.title} · redkit tour`;
  history.replaceState(null, "", `#${lesson.id}/${step + 1}`);
  for (const link of $("lessons").children) link.ariaCurrent = link.hash === `#${lesson.id}` ? "page" : null;
  const current = $("lessons").querySelector("[aria-current]");
  $("lessons").scrollLeft = current.offsetLeft - ($("lessons").clientWidth - current.clientWidth) / 2;
  fill($("title"), lesson.title);
  fill($("position"), `${step + 1} / ${lesson.steps.length}`);
  fill($("step"), el("h3", title), prose(text));
  $("back").ariaDisabled = String(lesson === lessons[0] && step === 0);
  $("next").ariaDisabled = String(lesson === lessons.at(-1) && last);
  fill($("differs"), lesson.differs && [el("h2", "Where redkit differs from Redis"), prose(
    `${lesson.differs}\nRead on in \`${lesson.source}\`. Measured speeds are in \`docs/performance.md\`.`)]);
}

// go shows a step. Unless it directly follows the present one, the steps before it are replayed in a new sandbox.
async function go(toLesson, toStep) {
  const follows = untouched && toLesson === lesson && toStep === step + 1;
  [lesson, step] = [toLesson, toStep];
  showLesson();
  if (!follows) {
    const replayed = await send({ Reset: true, Lines: lesson.steps.slice(0, step).flatMap((s) => s.run) });
    view = step > 0 ? replayed : undefined;
    fill($("log"));
    fill($("stage"));
    log(replayed.Log);
  }
  await run({ Lines: lesson.steps[step].run });
  untouched = true;
}

function move(by) {
  enqueue(() => {
    if (lesson.steps[step + by]) return go(lesson, step + by);
    const neighbour = lessons[lessons.indexOf(lesson) + by];
    return neighbour && go(neighbour, by > 0 ? 0 : neighbour.steps.length - 1);
  });
}

function followAddress() {
  const [id, position] = location.hash.slice(1).split("/");
  const wanted = lessons.find((l) => l.id === id) ?? lessons[0];
  enqueue(() => go(wanted, wanted.steps[position - 1] ? position - 1 : 0));
}

const typed = [];
let recalled = 0;

function submit() {
  const line = $("command").value.trim();
  if (line === "") return;
  recalled = typed.push(line);
  $("command").value = "";
  enqueue(() => {
    untouched = false;
    return run({ Lines: [line] });
  });
}

$("command").onkeydown = (event) => {
  const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (event.isComposing) return;
  if (event.key === "Enter") submit();
  if (event.key === "Escape") $("next").focus();
  if (by) {
    event.preventDefault();
    recalled = Math.min(Math.max(recalled + by, 0), typed.length);
    $("command").value = typed[recalled] ?? "";
  }
};

document.onkeydown = (event) => {
  if (event.target === $("command") || event.altKey || event.ctrlKey || event.metaKey) return;
  const action = { ArrowLeft: () => move(-1), ArrowRight: () => move(1), "/": () => $("command").focus() }[event.key];
  if (action) {
    event.preventDefault();
    action();
  }
};

$("send").onclick = submit;
$("back").onclick = () => move(-1);
$("next").onclick = () => move(1);
window.onhashchange = followAddress;
fill($("lessons"), lessons.map((l) => Object.assign(el("a", l.name), { href: `#${l.id}` })));
followAddress();
