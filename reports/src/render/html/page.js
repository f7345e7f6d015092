"use strict";
// Every state was computed by retrial. This only shows and hides.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
for (const control of all(".scripted")) control.hidden = false;

// The address holds the state. Each part of the page can read its controls from it, and show what they say.
const parts = [...all(".slider").map(slider), ...all(".cases").map(caseList)];
let lastChanged = null;

function restore() {
  const state = new URLSearchParams(location.search);
  lastChanged = null;
  for (const part of parts) part(state);
}

// A run of changes to one control is one step of the history.
function remember(values, control) {
  const address = new URL(location.href);
  for (const [name, value] of Object.entries(values)) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  if (address.href === location.href) return;
  history[control === lastChanged ? "replaceState" : "pushState"](null, "", address);
  lastChanged = control;
}

restore();
addEventListener("pageshow", restore);
// A browser puts back the values of controls after this event, so ours must come later still.
addEventListener("popstate", () => setTimeout(restore));

function slider(root) {
  const input = root.querySelector("input");
  const values = all(".stop strong", root).map((node) => node.textContent);
  const show = () => {
    const at = input.value;
    for (const node of all("[data-stop]", root)) node.toggleAttribute("hidden", node.dataset.stop !== at);
    for (const node of all("[data-on]", root)) node.hidden = node.dataset.on[at] !== "1";
    input.setAttribute("aria-valuetext", values[at]);
  };
  input.addEventListener("input", show);
  input.addEventListener("change", () => {
    remember({ [input.name]: input.value === input.defaultValue ? "" : values[input.value] }, input);
  });
  return (state) => {
    const at = values.indexOf(state.get(input.name));
    input.value = at < 0 ? input.defaultValue : at;
    show();
  };
}

function caseList(root) {
  const list = root.querySelector(".list");
  const controls = all("input, select", root);
  const { search, kind, outcome, group } = Object.fromEntries(controls.map((it) => [it.name, it]));
  const cases = all("details", list).map((node) => ({
    node,
    id: node.querySelector("span").textContent.toLowerCase(),
    text: node.textContent.toLowerCase(),
    groups: node.dataset.groups?.split(" ").map(Number) ?? [],
  }));

  const passesFilters = ({ node, groups }) =>
    [kind, outcome].every(({ name, value }) => !value || node.dataset[name] === value) &&
    (!group?.value || groups.includes(group.selectedIndex));

  const show = () => {
    const wanted = search.value.trim().toLowerCase();
    const ranks = [[], [], [], []];
    for (const entry of cases) {
      const rank = passesFilters(entry) ? matchRank(entry, wanted) : -1;
      entry.node.hidden = rank < 0;
      ranks[rank]?.push(entry.node);
    }
    const shown = ranks.flat();
    const inOrder = all("details:not([hidden])", list);
    if (shown.some((node, index) => node !== inOrder[index])) list.prepend(...shown);
    for (const note of all(".group", root)) note.classList.toggle("chosen", note.id === group.value);
    root.querySelector("output").textContent = `${shown.length} of ${cases.length} shown`;
  };
  const changedBy = (control) => {
    show();
    list.scrollTop = 0;
    remember(Object.fromEntries(controls.map(({ name, value }) => [name, value])), control);
  };

  search.addEventListener("input", () => changedBy(search));
  for (const choice of all("select", root)) choice.addEventListener("change", () => changedBy(choice));
  for (const link of all("a[data-group]")) {
    link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      for (const control of controls) control.value = control === group ? link.dataset.group : "";
      changedBy(link);
      root.scrollIntoView();
      group.focus({ preventScroll: true });
    });
  }
  return (state) => {
    for (const control of controls) {
      control.value = state.get(control.name) ?? "";
      if (control.selectedIndex < 0) control.selectedIndex = 0;
    }
    show();
  };
}

// From 0 for an exact id to 3 for other text, or -1. Every case has numbers in its text, so a number must be in the id.
function matchRank({ id, text }, wanted) {
  if (id === wanted || !wanted) return 0;
  if (id.split(/[^\p{L}\p{N}]+/u).includes(wanted)) return 1;
  if (id.includes(wanted)) return 2;
  return /\D/.test(wanted) && text.includes(wanted) ? 3 : -1;
}

for (const button of all(".code button")) {
  const code = button.previousElementSibling;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}
