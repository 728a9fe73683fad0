// The thumbnails: which photos are done, changed and untouched, and in what order they come.

import { ask } from "./photo.js";

export class Strip {
  #statuses = [];

  constructor(element, counter, names, onOpen) {
    this.element = element;
    this.counter = counter;
    this.names = names;
    this.buttons = names.map((name, index) => {
      const button = Object.assign(document.createElement("button"), { onclick: () => onOpen(index) });
      button.append(Object.assign(document.createElement("img"), { loading: "lazy", alt: "" }));
      button.firstChild.src = `photos/${index}/thumbnail`;
      return button;
    });
    this.#arrange([...names.keys()]);
  }

  get isFinished() {
    return this.#statuses.every((status) => status === "done");
  }

  setStatus(index, status) {
    this.#statuses[index] = this.buttons[index].className = status;
    this.buttons[index].title = `${this.names[index]}: ${status}`;
  }

  showCount() {
    const count = (wanted) => this.#statuses.filter((status) => status === wanted).length;
    this.counter.textContent = `${count("done")} of ${this.names.length} done, ${count("changed")} changed`;
  }

  mark(current) {
    this.buttons.forEach((button, index) => button.setAttribute("aria-current", index === current));
    this.buttons[current].scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  neighbour(index, by) {
    return this.order[this.order.indexOf(index) + by];
  }

  /** The first after this one that is not done, going round at the end. */
  nextToDo(index) {
    const after = this.order.indexOf(index) + 1;
    return [...this.order.slice(after), ...this.order.slice(0, after)].find((other) => this.#statuses[other] !== "done");
  }

  async sort(byConfidence) {
    const keys = [...this.names.keys()];
    for (const index of byConfidence ? this.names.keys() : []) {
      this.counter.textContent = `Rating photo ${index + 1} of ${this.names.length}`;
      keys[index] = (await (await ask(`photos/${index}/confidence`)).json()).confidence;
    }
    this.#arrange([...this.names.keys()].sort((one, other) => keys[one] - keys[other]));
  }

  #arrange(order) {
    this.order = order;
    this.element.replaceChildren(...order.map((index) => this.buttons[index]));
  }
}
