// The photo's view: zoom, pan, strokes, and the handles that can be dragged. Coordinates are the photo's pixels.

// In screen pixels. A finger needs a larger handle, and wobbles more.
const BY_FINGER = matchMedia("(pointer: coarse)").matches;
const HANDLE_RADIUS = BY_FINGER ? 10 : 6;
const DRAG_THRESHOLD = BY_FINGER ? 9 : 4;
const LONG_PRESS_MS = 600;

export class Stage {
  /** In screen pixels while a tool paints, and otherwise 0. */
  strokeWidth = 0;
  #size = [1, 1];
  #press = null;
  #pointers = new Map();

  constructor(svg, listeners) {
    this.svg = svg;
    this.listeners = listeners;
    svg.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    svg.addEventListener("pointerdown", (event) => this.#down(event));
    svg.addEventListener("pointermove", (event) => this.#move(event));
    svg.addEventListener("pointerup", (event) => this.#up(event));
    svg.addEventListener("pointercancel", (event) => this.#release(event));
    svg.addEventListener("contextmenu", (event) => {
      event.preventDefault();
      if (event.target.handle && event.pointerType !== "touch") listeners.onRemove(event.target.handle);
    });
    new ResizeObserver(() => this.#sizeHandles()).observe(svg);
  }

  setSize(size) {
    this.#size = size;
    this.#part("picture").setAttribute("width", size[0]);
    this.#part("picture").setAttribute("height", size[1]);
    this.fit();
  }

  fit() {
    this.#view(0, 0, ...this.#size);
  }

  setPicture(address) {
    this.#part("picture").setAttribute("href", address);
  }

  draw({ outline, rings, others, offers, handles }) {
    const path = (polygons) => polygons.map((points) => (points.length ? `M${points.join(" ")}Z` : "")).join("");
    this.#part("outline").setAttribute("points", outline.join(" "));
    this.#part("rings").setAttribute("d", path(rings));
    this.#part("others").setAttribute("d", path(others));
    const offerCircles = offers.map((offer) => this.#circle(offer.origin, "offer", { offer }, offer.unit));
    this.#part("offers").replaceChildren(...offerCircles);
    this.#part("handles").replaceChildren(...handles.map((handle) => this.#circle(handle.at, handle.kind, { handle })));
    this.#sizeHandles();
  }

  #part(id) {
    return this.svg.getElementById(id);
  }

  #circle([x, y], kind, meaning, radius = 0) {
    const circle = document.createElementNS(this.svg.namespaceURI, "circle");
    for (const [name, value] of Object.entries({ cx: x, cy: y, r: radius, class: kind })) circle.setAttribute(name, value);
    return Object.assign(circle, meaning);
  }

  #down(event) {
    if (event.button !== 0 || event.ctrlKey) return;
    this.svg.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, event);
    const at = this.#pointOf(event);
    const { handle, offer } = event.target;
    const path = this.strokeWidth ? [this.#clamped(at)] : null;
    // A second finger turns whatever the first began into a pinch.
    this.#press = this.#pointers.size > 1 ? null : { event, at, handle, offer, path, dragged: false };
    this.#showStroke();
  }

  #move(event) {
    if (!this.#pointers.has(event.pointerId)) return;
    const before = [...this.#pointers.values()];
    this.#pointers.set(event.pointerId, event);
    if (before.length === 2) return this.#pinch(before, [...this.#pointers.values()]);
    const press = this.#press;
    if (!press || (!press.dragged && !press.path && distance(event, press.event) < DRAG_THRESHOLD)) return;
    const at = this.#pointOf(event);
    if (press.path) {
      press.path.push(this.#clamped(at));
      this.#showStroke();
    } else if (press.handle) {
      this.listeners.onMove(press.handle, this.#clamped(at), !press.dragged);
    } else {
      this.#zoom(1, press.at, at);
    }
    press.dragged = true;
  }

  #up(event) {
    const press = this.#press;
    this.#release(event);
    if (!press) return;
    if (press.path) this.listeners.onStroke(press.path, this.#strokeInPhoto() / 2);
    else if (press.dragged) return;
    else if (press.offer) this.listeners.onOffer(press.offer);
    else if (!press.handle) this.listeners.onClick(this.#clamped(press.at));
    else if (event.timeStamp - press.event.timeStamp > LONG_PRESS_MS) this.listeners.onRemove(press.handle);
  }

  #release(event) {
    this.#pointers.delete(event.pointerId);
    this.#press = null;
    this.#showStroke();
  }

  #showStroke() {
    const path = this.#press?.path ?? [];
    this.#part("stroke").setAttribute("points", [...path.slice(0, 1), ...path].join(" "));
    this.#part("stroke").setAttribute("stroke-width", this.#strokeInPhoto());
  }

  #strokeInPhoto() {
    return this.strokeWidth / this.svg.getScreenCTM().a;
  }

  #wheel(event) {
    event.preventDefault();
    const at = this.#pointOf(event);
    this.#zoom(Math.exp(event.deltaY * (event.deltaMode ? 0.05 : 0.002)), at, at);
  }

  #pinch(before, after) {
    const middle = ([one, other]) =>
      this.#pointOf({ clientX: (one.clientX + other.clientX) / 2, clientY: (one.clientY + other.clientY) / 2 });
    this.#zoom(distance(...before) / Math.max(distance(...after), 1), middle(before), middle(after));
  }

  /** Scales the view, and brings the photo's point `held` to where `target` was shown. */
  #zoom(wanted, held, target) {
    const { x, y, width, height } = this.svg.viewBox.baseVal;
    const factor = Math.min(Math.max(width * wanted, 20), 2 * this.#size[0]) / width;
    this.#view(held[0] + (x - target[0]) * factor, held[1] + (y - target[1]) * factor, width * factor, height * factor);
  }

  #view(...box) {
    this.svg.setAttribute("viewBox", box.join(" "));
    this.#sizeHandles();
  }

  #sizeHandles() {
    const radius = HANDLE_RADIUS / this.svg.getScreenCTM().a;
    for (const circle of this.#part("handles").children) circle.setAttribute("r", radius);
  }

  #pointOf(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return [x, y];
  }

  #clamped(point) {
    return point.map((value, axis) => Math.round(Math.min(Math.max(value, 0), this.#size[axis]) * 100) / 100);
  }
}

function distance(one, other) {
  return Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
}
