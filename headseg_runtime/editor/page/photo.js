// One photo's edit and its history, and the talk with the server, which keeps every edit on disk.

export async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body ? post : {}).catch(() => {
    throw new Error("headseg edit has stopped, and did not get the last change.");
  });
  if (response.ok) return response;
  const message = (await response.json().catch(() => ({}))).error ?? response.statusText;
  throw Object.assign(new Error(message), { isConflict: response.status === 409 });
}

export class Photo {
  past = [];
  future = [];
  active = 0;
  /** What the server drew for each head. */
  heads = [];
  status = "";
  #drawn = null;
  #queue = Promise.resolve();

  static async open(index, earlier) {
    await earlier?.#queue;
    const state = await (await ask(`photos/${index}`)).json();
    // Its history still holds if nobody else has changed it meanwhile.
    if (earlier?.revision === state.revision) return Object.assign(earlier, { opening: "" });
    return Object.assign(new Photo(), state, { index });
  }

  get isSent() {
    return this.#drawn === this.edit;
  }

  change(apply, isNewStep = true) {
    if (isNewStep) this.past.push(this.edit);
    this.future = [];
    this.opening = "";
    this.edit = structuredClone(this.edit);
    apply(this.edit.heads);
  }

  /** Moves one step from `past` to `future`, or the other way. */
  travel(from, to) {
    to.push(this.edit);
    this.edit = from.pop();
    this.active = Math.min(this.active, this.edit.heads.length - 1);
  }

  /** A drag skips the places that it has left while the server was busy. */
  redraw(always = false) {
    return this.#inTurn(async () => {
      const edit = this.edit;
      if (this.isSent && !always) return;
      Object.assign(this, await (await this.#post("outline")).json());
      this.#drawn = edit;
    });
  }

  save() {
    return this.#inTurn(async () => {
      const { backups, ...state } = await (await this.#post("save")).json();
      Object.assign(this, state);
      return backups;
    });
  }

  async cutout() {
    return (await this.#post("preview")).blob();
  }

  #post(action) {
    return ask(`photos/${this.index}/${action}`, { edit: this.edit, revision: this.revision, active: this.active });
  }

  /** One request at a time, since each must carry the revision that the last one gave. */
  #inTurn(work) {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }
}
