// Extras only: every page is whole without this file.
"use strict";

function makeSortable(table) {
  const headers = [...table.tHead.rows[0].cells];
  headers.forEach((header, column) => {
    const button = Object.assign(document.createElement("button"), { type: "button", title: "Sort by this column" });
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      const text = (row) => row.cells[column].textContent;
      const number = (row) => Number(text(row).replaceAll(",", ""));
      const order = (a, b) => number(a) - number(b) || text(a).localeCompare(text(b), "en", { numeric: true });
      const blanksLast = (a, b) => (text(a) === "") - (text(b) === "");
      table.tBodies[0].append(...[...table.tBodies[0].rows].sort((a, b) => blanksLast(a, b) || direction * order(a, b)));
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    });
  });
}

// A slider that walks through a run, when each step is one mark of its timeline.
function addStepper(run) {
  const ticks = [...run.querySelectorAll(".tick")];
  const steps = [...run.querySelectorAll("tbody tr")];
  if (ticks.length !== steps.length) return;
  const label = Object.assign(document.createElement("label"), { className: "stepper", textContent: "Step through" });
  const slider = Object.assign(document.createElement("input"), { type: "range", min: 1, max: steps.length });
  const output = document.createElement("output");
  const show = () => {
    const [step, selection, value, reads] = [...steps[slider.value - 1].cells].map((cell) => cell.textContent);
    output.textContent = `Step ${step}: ${selection} gave ${value}. Raw reads: ${reads}.`;
    ticks.forEach((tick, nth) => tick.classList.toggle("later", nth >= slider.value));
  };
  slider.value = steps.length;
  slider.addEventListener("input", show);
  // After Back, a browser would put the slider where it was, and fire no event.
  slider.autocomplete = "off";
  label.append(slider, output);
  run.querySelector("figure").after(label);
  show();
}

document.querySelectorAll("table.sortable").forEach(makeSortable);
document.querySelectorAll(".stepped").forEach(addStepper);
