// The edits of each photo, and the talk with the server, which keeps every edit on disk.

import { Stage } from "./stage.js";

const element = (id) => document.getElementById(id);
const same = (one, other) =>
  JSON.stringify([one?.eyes, one?.points]) === JSON.stringify([other?.eyes, other?.points]);

const photos = new Map();
let names = [];
let wanted = 0;
let current = null;
let failure = "";
let previewing = false;
let previewAddress = null;

const stage = new Stage(element("stage"), {
  onClick: (point) => change((lists) => lists[lists.eyes.length < 2 ? "eyes" : "points"].push(point)),
  onMove: ({ kind, index }, point, isFirst) => change((lists) => (lists[kind][index] = point), isFirst),
  onRemove: ({ kind, index }) => change((lists) => lists[kind].splice(index, 1)),
});

async function ask(path, edit) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(edit) };
  const response = await fetch(path, edit ? post : {}).catch(() => {
    throw new Error("headseg edit has stopped, and did not get the last change.");
  });
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).error ?? response.statusText);
  return response;
}

function change(apply, isNewStep = true) {
  if (!current) return;
  const lists = structuredClone({ eyes: current.eyes, points: current.edit.points });
  apply(lists);
  if (isNewStep) current.history.push(current.edit);
  const eyesMoved = String(lists.eyes) !== String(current.eyes);
  setEdit({ eyes: eyesMoved ? lists.eyes : current.edit.eyes, points: lists.points });
}

function setEdit(edit) {
  failure = "";
  current.edit = edit;
  current.eyes = edit.eyes ?? current.eyes;
  render();
  send(current).catch(report);
}

// One request at a time for each photo: a drag skips the places that it has left already.
async function send(photo) {
  if (photo.sending) return;
  photo.sending = true;
  try {
    while (photo.sent !== photo.edit) {
      const edit = photo.edit;
      const answer = await (await ask(`photos/${photo.index}/outline`, edit)).json();
      Object.assign(photo, { sent: edit, outline: answer.outline, notice: answer.notice ?? "" });
      if (edit === photo.edit) photo.eyes = answer.eyes;
      render();
    }
  } finally {
    photo.sending = false;
  }
  if (photo === current && previewing) await showPicture();
}

async function showPicture() {
  const photo = current;
  const edit = photo.edit;
  const asCutout = previewing && photo.outline.length > 0;
  if (asCutout) {
    const cutout = await (await ask(`photos/${photo.index}/preview`, edit)).blob();
    if (photo !== current || edit !== photo.edit || !previewing) return;
    URL.revokeObjectURL(previewAddress);
    previewAddress = URL.createObjectURL(cutout);
  }
  stage.setPicture(asCutout ? previewAddress : `photos/${photo.index}/picture`);
  element("stage").classList.toggle("previewing", asCutout);
}

async function open(index) {
  if (index < 0 || index >= names.length) return;
  wanted = index;
  current = null;
  failure = "";
  history.replaceState(null, "", `#${index + 1}`);
  element("name").textContent = `${names[index]} (${index + 1} of ${names.length})`;
  stage.setPicture("");
  render();
  if (!photos.has(index)) {
    const state = await (await ask(`photos/${index}`)).json();
    if (!photos.has(index)) photos.set(index, { index, history: [], eyes: [], outline: [], notice: "", ...state });
  }
  if (wanted !== index) return;
  current = photos.get(index);
  stage.setSize(current.size);
  render();
  await Promise.all([showPicture(), send(current)]);
}

async function save() {
  const photo = current;
  const edit = photo.edit;
  const { backups } = await (await ask(`photos/${photo.index}/save`, edit)).json();
  const notice = backups.length ? `What was there before is kept as ${backups.join(" and ")}.` : "";
  failure = "";
  Object.assign(photo, { saved_edit: edit, existing: [], notice });
  render();
}

function render() {
  stage.draw(current?.outline ?? [], { eyes: current?.eyes ?? [], points: current?.edit.points ?? [] });
  const existing = current?.existing.length ? `Saving keeps a .bak copy of ${current.existing.join(" and ")}.` : "";
  element("notice").textContent = failure || current?.notice || existing;
  element("state").textContent = !current ? "" : same(current.edit, current.saved_edit) ? "saved" : "not saved";
  element("previous").disabled = wanted === 0;
  element("next").disabled = wanted === names.length - 1;
  element("undo").disabled = !current?.history.length;
  element("save").disabled = element("preview").disabled = !current?.outline.length;
}

function report(error) {
  failure = error.message;
  render();
}

const actions = {
  previous: { key: "arrowleft", run: () => open(wanted - 1) },
  next: { key: "arrowright", run: () => open(wanted + 1) },
  undo: { key: "z", run: async () => setEdit(current.history.pop()) },
  fit: { key: "f", run: async () => stage.fit() },
  save: { key: "s", run: save },
  preview: {
    key: "p",
    run: () => {
      previewing = !previewing;
      element("preview").setAttribute("aria-pressed", previewing);
      return showPicture();
    },
  },
};

for (const [id, { key, run }] of Object.entries(actions)) {
  element(id).addEventListener("click", () => run().catch(report));
  addEventListener("keydown", (event) => {
    const browserKey = event.altKey || ((event.ctrlKey || event.metaKey) && !"zs".includes(key));
    if (event.key.toLowerCase() !== key || browserKey) return;
    event.preventDefault();
    element(id).click();
  });
}

addEventListener("beforeunload", (event) => {
  if ([...photos.values()].some((photo) => photo.history.length && photo.sent !== photo.edit)) event.preventDefault();
});

names = await (await ask("photos")).json();
open(Math.min(Math.max(parseInt(location.hash.slice(1)) || 1, 1), names.length) - 1).catch(report);
