// A card for each of the model's gestures: how to do it, its live score, and its switch.

export function readable(label) {
  return label.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
}

export class Cards {
  #list;
  #cards = new Map();
  #described;

  constructor(list, onToggle) {
    this.#list = list;
    list.onchange = ({ target }) => onToggle(target.closest(".card").dataset.label);
  }

  /** `chosen` lists the labels to tick. */
  show(gestures, chosen) {
    // Building the same cards again would take the keyboard's focus away.
    if (JSON.stringify(gestures) !== this.#described) this.#build(gestures);
    for (const [label, card] of this.#cards) card.querySelector("input").checked = chosen.includes(label);
  }

  showScores(scores) {
    for (const [label, card] of this.#cards) card.querySelector(".score span").style.scale = `${scores[label] ?? 0} 1`;
  }

  highlight(label) {
    const card = this.#cards.get(label);
    card?.classList.add("fired");
    setTimeout(() => card?.classList.remove("fired"), 1200);
  }

  #build(gestures) {
    this.#described = JSON.stringify(gestures);
    this.#cards.clear();
    this.#list.replaceChildren();
    for (const { label, description } of gestures) {
      const item = document.getElementById("gesture-card").content.cloneNode(true);
      const card = item.querySelector(".card");
      card.dataset.label = label;
      card.querySelector("strong").textContent = readable(label);
      card.querySelector("small").textContent = description;
      this.#cards.set(label, card);
      this.#list.append(item);
    }
  }
}
