// What every page has: requests, notices, buttons that call the API, keys, and live sections.
"use strict";

// The path of `public_url`. `send` and `leave` put it before the addresses that they are given.
const ROOT = document.body.dataset.root;
const REFRESH_MS = 5000;
// An answer leads to the next review, which a key that was pressed twice must not answer unseen.
const KEYS_ASLEEP_MS = 400;

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** The answer as JSON or text. A refusal is thrown, with the server's message. */
async function send(address, body, method = "POST") {
  const options = { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await fetch(ROOT + address, options).catch(() => {
    throw new Error("Sentinel does not answer. Is the daemon running?");
  });
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const answer = await (isJson ? response.json() : response.text());
  if (response.ok) return answer;
  const message = answer.error?.message ?? `The server answered ${response.status}.`;
  throw new Error(message[0].toUpperCase() + message.slice(1));
}

function showProblem(place, message) {
  place.textContent = message;
  place.hidden = !message;
}

function notify(text, bad = false) {
  const notice = one("#notice");
  one("div", notice).textContent = text;
  notice.classList.toggle("bad", bad);
  notice.hidden = false;
}

/** Go to a page, and show the notice there. */
function leave(address, text, bad = false) {
  sessionStorage.setItem("notice", JSON.stringify([text, bad]));
  if (address) location.assign(ROOT + address);
  else location.reload();
}

function confirmed(question, verb) {
  const dialog = one("#confirm");
  one("p", dialog).textContent = question;
  one(".danger", dialog).textContent = verb;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

/** Runs `work` with the element marked busy, and not twice at once. */
async function whileBusy(element, work, onProblem = (message) => notify(message, true)) {
  if (element.ariaBusy === "true") return;
  element.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    onProblem(error.message);
  } finally {
    element.ariaBusy = null;
  }
}

async function pressActionButton(button) {
  const { post, method, body, done, confirm } = button.dataset;
  if (confirm && !(await confirmed(confirm, button.textContent))) return;
  await whileBusy(button, async () => {
    const answer = await send(post, body && JSON.parse(body), method);
    if (done) return leave(null, done);
    const summary = `${answer.source} is ${answer.outcome}, with ${counted(answer.records, "record")}.`;
    leave(null, [summary, ...answer.reasons].join(" "), ["review", "unavailable"].includes(answer.outcome));
  });
}

function onKey(event) {
  const typing = event.target.matches?.("textarea, select, input:not([type=radio], [type=checkbox])");
  if (typing && event.key === "Escape") return event.target.blur();
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (one("dialog[open]") || !("keys" in document.body.dataset)) return;
  const target = all("[data-key]").find((element) => element.dataset.key === event.key);
  if (!target) return;
  event.preventDefault();
  if (target.matches("input:not([type=checkbox])")) target.focus();
  else target.click();
}

let latestRefresh = 0;

/** Replaces the live sections with today's, apart from one that the person is busy in. */
async function refresh() {
  const turn = ++latestRefresh;
  const response = await fetch(location.href, { headers: { Accept: "text/html" } }).catch(() => null);
  if (response?.redirected) return location.reload();
  const notice = one("#notice");
  if (!response?.ok) {
    notice.dataset.offline = "";
    return notify("Sentinel does not answer, so this page may be out of date.", true);
  }
  if ("offline" in notice.dataset) notice.hidden = delete notice.dataset.offline;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (turn !== latestRefresh) return;
  if (all("[data-live]", page).length !== all("[data-live]").length) return location.reload();
  for (const section of all("[data-live]")) {
    const selection = getSelection();
    const inUse =
      section.matches(":focus-within, :has([aria-busy], :active)") ||
      all(".scroll", section).some((box) => box.scrollLeft) ||
      (!selection.isCollapsed && section.contains(selection.anchorNode));
    const fresh = page.getElementById(section.id);
    if (!inUse && !fresh.isEqualNode(section)) section.replaceWith(fresh);
  }
}

function debounced(work, ms) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, ms);
  };
}

document.addEventListener("keydown", onKey);
setTimeout(() => (document.body.dataset.keys = ""), KEYS_ASLEEP_MS);
document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-post]");
  if (button) pressActionButton(button);
});
one("#notice button").addEventListener("click", () => (one("#notice").hidden = true));
one("[data-search]")?.addEventListener("input", debounced(() => {
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(one("[data-search]")))}`);
  refresh();
}, 150));
if (one("[data-live]")) setInterval(() => document.hidden || refresh(), REFRESH_MS);
if (sessionStorage.getItem("notice")) notify(...JSON.parse(sessionStorage.getItem("notice")));
sessionStorage.removeItem("notice");
