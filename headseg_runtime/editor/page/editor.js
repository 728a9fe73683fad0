// Joins the tools, the stage and the strip to the open photo.

import { ask, Photo } from "./photo.js";
import { Stage } from "./stage.js";
import { Strip } from "./strip.js";

const element = (id) => document.getElementById(id);
const HINTS = {
  through: "Click where the outline should pass. Drag a point to move it; right-click or hold it to remove it.",
  keep: "Click a region that belongs to the head, such as a hat, a lock of hair or a hole.",
  drop: "Click a region that does not belong to the head, such as a hand or a blob of background.",
  brush: "Paint what belongs to the head. Scroll or pinch to zoom.",
  eraser: "Paint what does not belong to the head. Scroll or pinch to zoom.",
};
const STATES = { done: "saved", changed: "not saved", untouched: "not saved" };
const isStroke = (name) => name === "brush" || name === "eraser";

const photos = new Map();
let wanted = 0;
let current = null;
let tool = "through";
let failure = null;
let previewing = false;
let previewAddress = null;

const shown = () => current?.heads[current.active] ?? { eyes: [], outline: [], rings: [], notice: "" };
const eyesOf = (head) => head?.eyes ?? shown().eyes;

const stage = new Stage(element("stage"), {
  onClick: (point) =>
    changeHead((head) => {
      if (shown().notice && eyesOf(head).length < 2) head.eyes = [...eyesOf(head), point];
      else head.steps.push({ tool, points: [point] });
    }),
  onStroke: (points, radius) => changeHead((head) => head.steps.push({ tool, points, radius })),
  onMove: ({ kind, index }, point, isFirst) =>
    changeHead((head) => {
      if (kind === "eyes") head.eyes = eyesOf(head).with(index, point);
      else head.steps[index].points = [point];
    }, isFirst),
  onRemove: ({ kind, index }) =>
    changeHead((head) => {
      if (kind === "eyes") head.eyes = eyesOf(head).toSpliced(index, 1);
      else head.steps.splice(index, 1);
    }),
  onOffer: ({ origin }) => addHead({ found: origin }),
});

function changeHead(apply, isNewStep = true) {
  current?.change((heads) => apply(heads[current.active]), isNewStep);
  refresh().catch(report);
}

function addHead(seed) {
  current.change((heads) => (current.active = heads.push({ ...seed, steps: [] }) - 1));
  if (seed.eyes) choose("through");
  return refresh().catch(report);
}

async function refresh(always = false) {
  const photo = current;
  if (!photo) return;
  failure = null;
  render();
  await photo.redraw(always);
  strip.setStatus(photo.index, photo.status);
  render();
  if (photo === current && photo.isSent && previewing) await showPicture();
}

async function showPicture() {
  const photo = current;
  const edit = photo.edit;
  const asCutout = previewing && shown().outline.length > 0;
  if (asCutout) {
    const cutout = await photo.cutout();
    if (photo !== current || edit !== photo.edit || !previewing) return;
    URL.revokeObjectURL(previewAddress);
    previewAddress = URL.createObjectURL(cutout);
  }
  stage.setPicture(asCutout ? previewAddress : `photos/${photo.index}/picture`);
  element("stage").classList.toggle("previewing", asCutout);
}

async function open(index) {
  if (index === undefined) return;
  [wanted, current, failure] = [index, null, null];
  history.replaceState(null, "", `#${index + 1}`);
  stage.setPicture("");
  strip.mark(index);
  render();
  photos.set(index, await Photo.open(index, photos.get(index)));
  if (wanted !== index) return;
  current = photos.get(index);
  stage.setSize(current.size);
  await Promise.all([showPicture(), refresh(true)]);
}

async function save() {
  const photo = current;
  const backups = await photo.save();
  photo.opening = backups.length ? `What was there before is kept as ${backups.join(" and ")}.` : "";
  failure = null;
  strip.setStatus(photo.index, photo.status);
  render();
  return photo;
}

function choose(name) {
  tool = name;
  for (const other of Object.keys(HINTS)) element(other).setAttribute("aria-pressed", other === tool);
  element("width").hidden = !isStroke(tool);
  element("hint").textContent = HINTS[tool];
  stage.strokeWidth = isStroke(tool) ? Number(element("width").value) : 0;
}

function showFolder(folder) {
  folder.photos.forEach(({ status }, index) => strip.setStatus(index, status));
  element("parts").hidden = folder.without === null;
  for (const box of partBoxes) box.checked = !folder.without?.includes(box.value);
  element("build").textContent = folder.build;
}

function drawStage() {
  const head = current?.edit.heads[current.active];
  const middles = (current?.heads ?? []).filter(({ eyes }) => eyes.length === 2).map(({ eyes }) => eyes);
  const isTaken = ({ origin: [x, y], unit }) =>
    middles.some(([a, b]) => Math.hypot((a[0] + b[0]) / 2 - x, (a[1] + b[1]) / 2 - y) < unit);
  const clicks = (head?.steps ?? []).map(({ tool: kind, points }, index) => ({ kind, index, at: points[0] }));
  stage.draw({
    ...shown(),
    others: (current?.heads ?? []).filter((other) => other !== shown()).map(({ outline }) => outline),
    // An offer would catch the clicks that place a new head's eyes.
    offers: current?.heads.length && eyesOf(head).length === 2 ? current.found.filter((face) => !isTaken(face)) : [],
    handles: [
      ...eyesOf(head).map((at, index) => ({ kind: "eyes", index, at })),
      ...clicks.filter(({ kind }) => !isStroke(kind)),
    ],
  });
}

function headButton(_, number) {
  const button = Object.assign(document.createElement("button"), { textContent: `Head ${number + 1}` });
  button.setAttribute("aria-pressed", number === current.active);
  button.onclick = () => {
    current.active = number;
    refresh().catch(report);
  };
  return button;
}

function render() {
  drawStage();
  strip.showCount();
  const heads = current?.edit.heads ?? [];
  const canSave = heads.length > 0 && heads.every((_, number) => current.heads[number]?.outline.length);
  element("heads").replaceChildren(...(heads.length > 1 ? heads.map(headButton) : []));
  element("name").textContent = `${strip.names[wanted]} (${strip.order.indexOf(wanted) + 1} of ${strip.names.length})`;
  element("message").textContent = failure?.message || shown().notice || current?.opening || "";
  element("state").textContent = current?.isSent ? STATES[current.status] : current?.past.length ? "not saved" : "";
  element("reload").hidden = !failure?.isConflict;
  element("finished").hidden = !strip.isFinished;
  element("remove").hidden = heads.length < 2;
  const enabled = {
    previous: strip.neighbour(wanted, -1) !== undefined,
    next: strip.neighbour(wanted, 1) !== undefined,
    undo: current?.past.length,
    redo: current?.future.length,
    add: current,
    preview: shown().outline.length,
    save: canSave,
    accept: canSave,
  };
  for (const [id, isEnabled] of Object.entries(enabled)) element(id).disabled = !isEnabled;
}

function report(error) {
  failure = error;
  render();
}

const actions = {
  previous: { key: "arrowleft", run: () => open(strip.neighbour(wanted, -1)) },
  next: { key: "arrowright", run: () => open(strip.neighbour(wanted, 1)) },
  undo: { key: "z", run: () => refresh(current.travel(current.past, current.future)) },
  redo: { key: "y", run: () => refresh(current.travel(current.future, current.past)) },
  fit: { key: "f", run: () => stage.fit() },
  save: { key: "s", run: save },
  accept: { key: "a", run: async () => open(strip.nextToDo((await save()).index)) },
  through: { key: "o", run: () => choose("through") },
  keep: { key: "k", run: () => choose("keep") },
  drop: { key: "d", run: () => choose("drop") },
  brush: { key: "b", run: () => choose("brush") },
  eraser: { key: "e", run: () => choose("eraser") },
  add: { run: () => addHead({ eyes: [] }) },
  reload: { run: () => open(wanted) },
  remove: {
    run: () => {
      current.change((heads) => heads.splice(current.active, 1));
      current.active = 0;
      return refresh();
    },
  },
  preview: {
    key: "p",
    run: () => {
      previewing = !previewing;
      element("preview").setAttribute("aria-pressed", previewing);
      return showPicture();
    },
  },
};
const guarded = (work) => () => Promise.resolve().then(work).catch(report);

for (const [id, { run }] of Object.entries(actions)) element(id).addEventListener("click", guarded(run));
addEventListener("keydown", (event) => {
  const pressed = event.shiftKey && event.key.toLowerCase() === "z" ? "y" : event.key.toLowerCase();
  const id = Object.keys(actions).find((name) => actions[name].key === pressed);
  const isBrowsers = event.altKey || ((event.ctrlKey || event.metaKey) && !"zys".includes(pressed));
  if (!id || isBrowsers || (event.target.type === "range" && pressed.startsWith("arrow"))) return;
  event.preventDefault();
  element(id).click();
});
addEventListener("beforeunload", (event) => {
  if ([...photos.values()].some((photo) => photo.past.length && !photo.isSent)) event.preventDefault();
});

const partBoxes = [...element("parts").querySelectorAll("input")];
element("parts").onchange = guarded(async () => {
  const without = partBoxes.filter((box) => !box.checked).map((box) => box.value);
  showFolder(await (await ask("folder", { without })).json());
  await refresh(true);
});
element("width").oninput = () => choose(tool);
element("doubtful").onchange = guarded(async () => {
  await strip.sort(element("doubtful").checked);
  await open(strip.nextToDo(strip.order.at(-1)) ?? wanted);
});

const folder = await (await ask("folder")).json();
const names = folder.photos.map(({ name }) => name);
const strip = new Strip(element("strip"), element("count"), names, (index) => open(index).catch(report));
showFolder(folder);
choose(tool);
const asked = parseInt(location.hash.slice(1)) - 1;
open(asked in names ? asked : (strip.nextToDo(names.length - 1) ?? 0)).catch(report);
