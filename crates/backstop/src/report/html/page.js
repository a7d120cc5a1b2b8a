"use strict";

// Filters: by the words chosen, and by text anywhere in a row.
for (const list of document.querySelectorAll(".filtered")) {
  const filter = list.querySelector(".filter");
  const search = filter.querySelector("input");
  const buttons = [...filter.querySelectorAll("button")];
  const rows = [...list.querySelector(".rows").children];
  const isPressed = (button) => button.getAttribute("aria-pressed") === "true";
  let texts;
  const apply = () => {
    texts ??= rows.map((row) => row.textContent.toLowerCase());
    const words = buttons.filter(isPressed).map((button) => button.value);
    const terms = search.value.toLowerCase().split(/\s+/);
    rows.forEach((row, index) => {
      const hasWord = words.length === 0 || words.includes(row.dataset.word);
      row.hidden = !(hasWord && terms.every((term) => texts[index].includes(term)));
    });
    const shown = rows.filter((row) => !row.hidden).length;
    filter.querySelector("output").value = `${shown} of ${rows.length} shown`;
  };
  search.addEventListener("input", apply);
  for (const button of buttons) {
    button.addEventListener("click", () => {
      button.setAttribute("aria-pressed", String(!isPressed(button)));
      apply();
    });
  }
  filter.hidden = false;
}

// A link to a finding opens it.
const reveal = (hash) => {
  for (let part = document.getElementById(hash.slice(1)); part; part = part.parentElement) {
    if (part.matches("details")) part.open = true;
  }
};
document.addEventListener("click", (event) => reveal(event.target.closest("a")?.hash ?? ""));
reveal(location.hash);

// The heat map names the pair under the pointer.
for (const figure of document.querySelectorAll(".heat")) {
  const names = [...figure.querySelectorAll(".row title")].map((title) => title.textContent);
  const readout = figure.querySelector(".readout");
  const tell = (event) => {
    const point = new DOMPoint(event.clientX, event.clientY);
    const { x, y } = point.matrixTransform(event.currentTarget.getScreenCTM().inverse());
    const [row, column] = [names[Math.floor(y)], names[Math.floor(x)]];
    if (row && column) readout.textContent = `${row} with ${column}: ${event.target.dataset.band}`;
  };
  for (const cells of figure.querySelectorAll(".cells")) {
    cells.addEventListener("pointermove", tell);
    cells.addEventListener("pointerdown", tell);
  }
  readout.hidden = false;
}
