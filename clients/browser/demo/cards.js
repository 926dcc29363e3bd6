// A card for each of the model's gestures: how to do it, its live score, and its switch.

export function readable(label) {
  return label.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
}

export class Cards {
  #list;
  #cards = new Map();

  constructor(list, onToggle) {
    this.#list = list;
    list.onchange = ({ target }) => {
      if (this.chosen().length) onToggle();
      else target.checked = true; // a session needs at least one
    };
  }

  show(gestures) {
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

  chosen() {
    return [...this.#cards].filter(([, card]) => card.querySelector("input").checked).map(([label]) => label);
  }

  showScores(scores) {
    for (const [label, card] of this.#cards) card.querySelector(".score span").style.scale = `${scores[label] ?? 0} 1`;
  }

  highlight(label) {
    const card = this.#cards.get(label);
    card?.classList.add("fired");
    setTimeout(() => card?.classList.remove("fired"), 1200);
  }
}
