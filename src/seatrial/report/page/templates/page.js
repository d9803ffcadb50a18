"use strict";
const root = document.documentElement;
const filter = document.getElementById("filter");
const pause = document.getElementById("pause");
const key = `seatrial ${location.pathname}`;

// What the reader had open outlasts a refresh. A browser may refuse a file its storage.
let kept = {};
try { kept = JSON.parse(sessionStorage.getItem(key)) || {}; } catch { /* It starts afresh. */ }
function keep(change) {
  Object.assign(kept, change);
  try { sessionStorage.setItem(key, JSON.stringify(kept)); } catch { /* As above. */ }
}

function narrow() {
  const words = filter.value.toLowerCase().split(/\s+/);
  for (const one of document.querySelectorAll("[data-name]")) {
    one.hidden = !words.every((word) => one.dataset.name.toLowerCase().includes(word));
  }
}

function reveal(hash) {
  const target = hash && document.getElementById(hash.slice(1));
  if (target instanceof HTMLDetailsElement) {
    target.hidden = false;
    target.open = true;
    target.querySelector("summary").focus();
    target.scrollIntoView();
  }
}

document.querySelector(".tools").hidden = false;
filter.addEventListener("input", narrow);
document.getElementById("theme").addEventListener("click", () => {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  keep({ theme: (root.dataset.theme = dark ? "light" : "dark") });
});
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link) setTimeout(reveal, 0, link.getAttribute("href"));
});

if (kept.theme) root.dataset.theme = kept.theme;
if (kept.view) {
  filter.value = kept.view.filter;
  narrow();
  for (const one of document.querySelectorAll("details[id]")) {
    one.open = kept.view.open[one.dataset.name || one.id] ?? one.open;
  }
  scrollTo(0, kept.view.scroll);
  keep({ view: null });
} else {
  reveal(location.hash);
}

if (pause) {
  const paused = () => pause.getAttribute("aria-pressed") === "true";
  pause.addEventListener("click", () => pause.setAttribute("aria-pressed", !paused()));
  setInterval(() => {
    if (paused() || document.activeElement === filter || String(getSelection())) return;
    const open = [...document.querySelectorAll("details[id]")].map((one) => [one.dataset.name || one.id, one.open]);
    keep({ view: { filter: filter.value, scroll: scrollY, open: Object.fromEntries(open) } });
    location.reload();
  }, 3000);
}
