// The photo's view: zoom, pan, and the handles that can be dragged. Coordinates are the photo's pixels.

const HANDLE_RADIUS = 6;
const DRAG_THRESHOLD = 4;

export class Stage {
  #size = [1, 1];
  #press = null;

  constructor(svg, { onClick, onMove, onRemove }) {
    this.svg = svg;
    this.handles = svg.querySelector("#handles");
    svg.addEventListener("wheel", (event) => this.#zoom(event), { passive: false });
    svg.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || event.ctrlKey) return;
      svg.setPointerCapture(event.pointerId);
      this.#press = { event, at: this.#pointOf(event), handle: event.target.handle, dragged: false };
    });
    svg.addEventListener("pointermove", (event) => this.#drag(event, onMove));
    svg.addEventListener("pointercancel", () => (this.#press = null));
    svg.addEventListener("pointerup", () => {
      const press = this.#press;
      this.#press = null;
      if (press && !press.dragged && !press.handle) onClick(this.#clamped(press.at));
    });
    svg.addEventListener("contextmenu", (event) => {
      event.preventDefault();
      if (event.target.handle) onRemove(event.target.handle);
    });
    new ResizeObserver(() => this.#sizeHandles()).observe(svg);
  }

  setSize(size) {
    this.#size = size;
    const picture = this.svg.querySelector("#picture");
    picture.setAttribute("width", size[0]);
    picture.setAttribute("height", size[1]);
    this.fit();
  }

  fit() {
    this.#view(0, 0, ...this.#size);
  }

  setPicture(address) {
    this.svg.querySelector("#picture").setAttribute("href", address);
  }

  draw(outline, pointsByKind) {
    this.svg.querySelector("#outline").setAttribute("points", outline.join(" "));
    const circles = Object.entries(pointsByKind).flatMap(([kind, points]) =>
      points.map(([x, y], index) => {
        const circle = document.createElementNS(this.svg.namespaceURI, "circle");
        circle.setAttribute("cx", x);
        circle.setAttribute("cy", y);
        circle.classList.add(kind);
        circle.handle = { kind, index };
        return circle;
      }),
    );
    this.handles.replaceChildren(...circles);
    this.#sizeHandles();
  }

  #drag(event, onMove) {
    const press = this.#press;
    if (!press) return;
    const distance = Math.hypot(event.clientX - press.event.clientX, event.clientY - press.event.clientY);
    if (!press.dragged && distance < DRAG_THRESHOLD) return;
    const at = this.#pointOf(event);
    if (press.handle) {
      onMove(press.handle, this.#clamped(at), !press.dragged);
    } else {
      const { x, y, width, height } = this.svg.viewBox.baseVal;
      this.#view(x + press.at[0] - at[0], y + press.at[1] - at[1], width, height);
    }
    press.dragged = true;
  }

  #zoom(event) {
    event.preventDefault();
    const { x, y, width, height } = this.svg.viewBox.baseVal;
    const wanted = width * Math.exp(event.deltaY * (event.deltaMode ? 0.05 : 0.002));
    const factor = Math.min(Math.max(wanted, 20), 2 * this.#size[0]) / width;
    const [atX, atY] = this.#pointOf(event);
    this.#view(atX + (x - atX) * factor, atY + (y - atY) * factor, width * factor, height * factor);
  }

  #view(...box) {
    this.svg.setAttribute("viewBox", box.join(" "));
    this.#sizeHandles();
  }

  #sizeHandles() {
    const radius = HANDLE_RADIUS / this.svg.getScreenCTM().a;
    for (const circle of this.handles.children) circle.setAttribute("r", radius);
  }

  #pointOf(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return [x, y];
  }

  #clamped(point) {
    return point.map((value, axis) => Math.round(Math.min(Math.max(value, 0), this.#size[axis]) * 100) / 100);
  }
}
