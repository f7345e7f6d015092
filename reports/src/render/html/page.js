"use strict";
// Every state was computed by retrial. This only shows and hides.
for (const control of document.querySelectorAll(".scripted")) control.hidden = false;

for (const slider of document.querySelectorAll(".slider")) {
  const input = slider.querySelector("input");
  const stops = [...slider.querySelectorAll(".stop")];
  const show = () => {
    const at = Number(input.value);
    stops.forEach((stop, index) => (stop.hidden = index !== at));
    input.setAttribute("aria-valuetext", stops[at].firstChild.textContent);
    for (const row of slider.querySelectorAll("tr[data-on]")) row.hidden = row.dataset.on[at] !== "1";
  };
  input.addEventListener("input", show);
  show();
}

for (const cases of document.querySelectorAll(".cases")) {
  const entries = [...cases.querySelectorAll("details")].map((node) => [node, node.textContent.toLowerCase()]);
  const choices = [...cases.querySelectorAll("select")];
  const show = () => {
    const wanted = cases.querySelector("input").value.trim().toLowerCase();
    for (const [node, text] of entries) {
      node.hidden = !text.includes(wanted) || choices.some(({ name, value }) => value && node.dataset[name] !== value);
    }
    const shown = entries.filter(([node]) => !node.hidden).length;
    cases.querySelector("output").textContent = `${shown} of ${entries.length} shown`;
  };
  cases.addEventListener("input", show);
  show();
}
