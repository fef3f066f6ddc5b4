// What every page has: requests, notices, buttons that call the API, and keys.
"use strict";

// The path of `public_url`. `send` and `leave` put it before the addresses that they are given.
const ROOT = document.body.dataset.root;
// An answer leads to the next review, which a key that was pressed twice must not answer unseen.
const KEYS_ASLEEP_MS = 400;
const OUTCOMES = { ok: "is ok", repaired: "was repaired", suspect: "is suspect", review: "needs a person", unavailable: "is unavailable" };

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

/** A message as text, with `code` set as code and "See review 13" as a link. */
function writeMessage(place, message) {
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const pieces = message.split(/(`[^`]+`|(?<=\b[Ss]ee )review \d+)/).map((piece, number) => {
    if (number % 2 === 0) return piece;
    if (piece[0] === "`") return element("code", { textContent: piece.slice(1, -1) });
    return element("a", { textContent: piece, href: `${ROOT}/reviews/${piece.split(" ")[1]}` });
  });
  place.replaceChildren(...pieces);
}

function showProblem(place, message) {
  writeMessage(place, message);
  place.hidden = !message;
}

function notify(text, bad = false) {
  const notice = one("#notice");
  writeMessage(one("div", notice), text);
  notice.classList.toggle("bad", bad);
  notice.hidden = false;
}

/** Go to a page, and show the notice there. */
function leave(address, text, bad = false) {
  sessionStorage.setItem("notice", JSON.stringify([text, bad]));
  if (address) location.assign(ROOT + address);
  else location.reload();
}

/** With `isFinal`, Enter cancels: a key that is pressed twice must not do what cannot be undone. */
function confirmed(question, verb, isFinal = false) {
  const dialog = one("#confirm");
  writeMessage(one("p", dialog), question);
  one(".danger", dialog).textContent = verb;
  dialog.returnValue = "";
  dialog.showModal();
  if (isFinal) one("button", dialog).focus();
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
  const { post, method, body, done, confirm, onward } = button.dataset;
  if (confirm && !(await confirmed(confirm, button.textContent, method === "DELETE"))) return;
  await whileBusy(button, async () => {
    const answer = await send(post, body && JSON.parse(body), method);
    if (done) return leave(onward, done);
    const summary = `${answer.source} ${OUTCOMES[answer.outcome]}, with ${counted(answer.records, "record")}.`;
    leave(null, [summary, ...answer.reasons].join(" "), !["ok", "repaired"].includes(answer.outcome));
  });
}

/** Without TLS a browser has no clipboard to offer, so the text is left selected. */
async function copy(element) {
  try {
    await navigator.clipboard.writeText(element.textContent);
    notify("Copied.");
  } catch {
    element.closest("details").open = true;
    getSelection().selectAllChildren(element);
    notify("The text is selected. Copy it with your keyboard or menu.");
  }
}

/** Asks what the rollback would do, and does it only if that is still so. */
function rollBack(button) {
  const path = button.dataset.rollback;
  whileBusy(button, async () => {
    const { to, replaces, snapshot, effects } = await send(`${path}?to=${button.dataset.to}`, undefined, "GET");
    if (!(await confirmed(effects.join("\n\n"), button.textContent))) return;
    const report = await send(path, { to, replaces, snapshot });
    leave(null, `${report.reasons[0]} Published: ${counted(report.records, "record")}.`);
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
  if (event.target.dataset.copy) copy(one(event.target.dataset.copy));
  if (event.target.matches("[data-rollback]")) rollBack(event.target);
});
one("#notice button").addEventListener("click", () => (one("#notice").hidden = true));
if (sessionStorage.getItem("notice")) notify(...JSON.parse(sessionStorage.getItem("notice")));
sessionStorage.removeItem("notice");
