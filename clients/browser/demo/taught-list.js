// Lists the taught gestures, each with its name to edit and buttons to download and delete it, and loads files.

const element = (id) => document.getElementById(id);

export function showTaughtList(collection) {
  const say = (text) => (element("taught-problem").textContent = text);

  function draw() {
    element("taught").replaceChildren(...collection.gestures.map(row));
    say(collection.isStored ? "" : "This browser will not store gestures. Download them before you leave the page.");
  }

  function row(gesture) {
    const item = element("taught-row").content.cloneNode(true);
    const [name, download, remove] = item.querySelectorAll("input, button");
    name.value = gesture.label;
    name.onchange = () => {
      try {
        collection.put({ ...gesture, label: collection.checkName(name.value, gesture.label) }, gesture.label);
      } catch (error) {
        name.value = gesture.label;
        say(error.message);
      }
    };
    download.ariaLabel = `Download ${gesture.label}`;
    download.onclick = () => save(gesture);
    remove.ariaLabel = `Delete ${gesture.label}`;
    remove.onclick = () => confirm(`Delete “${gesture.label}” from this browser?`) && collection.remove(gesture.label);
    return item;
  }

  element("load-taught").onclick = () => element("taught-files").click();
  element("taught-files").onchange = async ({ target }) => {
    const problems = [];
    for (const file of [...target.files]) await collection.load(file).catch(({ message }) => problems.push(message));
    target.value = "";
    if (problems.length) say(problems.join(" "));
  };
  collection.addEventListener("change", draw);
  draw();
}

function save(gesture) {
  const href = URL.createObjectURL(new Blob([JSON.stringify(gesture), "\n"], { type: "application/json" }));
  const download = `${gesture.label.replace(/[^\p{L}\p{N}-]+/gu, "_")}.json`;
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
