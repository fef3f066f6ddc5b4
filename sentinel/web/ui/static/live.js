// Keeps the sections with `data-live` fresh, and searches as a person types.
"use strict";

const REFRESH_MS = 5000;
// A server that hangs must not leave old values standing unmarked.
const PATIENCE_MS = 20000;
let latestAsked = 0;
let latestShown = 0;

/** What a control does. The focus must not pass to another one that has taken its place. */
const purpose = (control) =>
  JSON.stringify([control.tagName, control.getAttribute("href"), control.dataset.post, control.dataset.body, control.className]);

/** Replaces a section, with its focus, its scrolling and its open details as they were. */
function swap(section, fresh) {
  const focused = section.contains(document.activeElement) && purpose(document.activeElement);
  const scrolled = all(".scroll", section).map((box) => box.scrollLeft);
  section.replaceWith(fresh);
  all(".scroll", fresh).forEach((box, place) => (box.scrollLeft = scrolled[place] ?? 0));
  if (focused) all("a, button, summary, [tabindex]", fresh).find((each) => purpose(each) === focused)?.focus({ preventScroll: true });
}

function update(section, fresh) {
  all("details", section).forEach((old, place) => all("details", fresh)[place]?.toggleAttribute("open", old.open));
  delete section.dataset.held;
  if (fresh.isEqualNode(section) || section.matches(":has([aria-busy], :active)")) return;
  // A selection cannot be carried over, and someone may be about to copy it.
  const selection = getSelection();
  if (selection.toString() && selection.containsNode(section, true)) section.dataset.held = "";
  else swap(section, fresh);
}

async function refresh() {
  const turn = ++latestAsked;
  const options = { headers: { Accept: "text/html" }, signal: AbortSignal.timeout(PATIENCE_MS) };
  const response = await fetch(location.href, options).catch(() => null);
  const html = await response?.text().catch(() => null);
  if (turn < latestShown) return;
  latestShown = turn;
  // A button that is deleting the source leads onward by itself.
  if (response?.redirected || response?.status === 404) return one("[aria-busy]") || location.reload();
  const notice = one("#notice");
  if (!response?.ok || !html) {
    notice.dataset.offline = "";
    return notify("Sentinel does not answer, so this page may be out of date.", true);
  }
  if ("offline" in notice.dataset) notice.hidden = delete notice.dataset.offline;
  const page = new DOMParser().parseFromString(html, "text/html");
  if (all("[data-live]", page).length !== all("[data-live]").length) return location.reload();
  for (const section of all("[data-live]")) update(section, page.getElementById(section.id));
}

const refreshIfSeen = () => document.hidden || refresh();

one("[data-search]")?.addEventListener("input", debounced(() => {
  const filled = [...new FormData(one("[data-search]"))].filter(([, value]) => value);
  history.replaceState(null, "", `?${new URLSearchParams(filled)}`);
  refresh();
}, 150));
// The review screen and the forms have none: they must not change under a person's hands.
if (one("main [data-live]")) {
  setInterval(refreshIfSeen, REFRESH_MS);
  document.addEventListener("visibilitychange", refreshIfSeen);
}
