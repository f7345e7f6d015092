"use strict";
// Keeps the page as the service would send it now. One request is made at a time.
const content = document.querySelector("#content");
const offline = document.querySelector("#offline");
let tag = "";
let turn = Promise.resolve();

function show(html) {
  const fresh = new DOMParser().parseFromString(html, "text/html").querySelector("#content");
  if (fresh.innerHTML === content.innerHTML) return;
  const controls = () => [...content.querySelectorAll("a, button")];
  const focused = controls().indexOf(document.activeElement);
  content.replaceChildren(...fresh.childNodes);
  controls()[focused]?.focus({ preventScroll: true });
}

async function refresh() {
  if (document.hidden) return;
  const reply = await fetch(location.href, { headers: tag ? { "if-none-match": tag } : {} }).catch(() => null);
  offline.hidden = [200, 304, 404].includes(reply?.status);
  if (reply?.status !== 200) return;
  show(await reply.text());
  tag = reply.headers.get("etag");
}

const inTurn = (step) => (turn = turn.then(step).catch(() => (offline.hidden = false)));
const poll = () => setTimeout(() => inTurn(refresh).then(poll), 2500);
poll();
document.addEventListener("visibilitychange", () => inTurn(refresh));

// A button keeps the reader's place. If it fails, the browser shows why.
content.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const body = new URLSearchParams(new FormData(form, event.submitter));
  inTurn(async () => {
    const reply = await fetch(form.action, { method: "POST", body });
    if (reply.ok) return refresh();
    alert(`That was not saved. ${reply.status === 401 ? "Reload the page to sign in." : await reply.text()}`);
  });
});
