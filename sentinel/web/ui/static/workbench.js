// The review screen: choosing an option, making new ones, and answering.
"use strict";

const workbench = one("#workbench");
const frame = one("#saved");
const editor = one("#editor");
const pointerForm = one("#pointer");
const approveButton = one("#approve");
const beforeButton = one("#before");
const review = workbench.dataset.review;
const snapshot = Number(workbench.dataset.snapshot) || null;
const sourcePath = `/sources/${encodeURIComponent(workbench.dataset.source)}`;
const acceptButton = one("#accept");
const MOST_NAMED = 10;
const NEWS_MS = 5000;
// Longer than a double click, and than a key that is pressed twice.
const ACCEPT_ASLEEP_MS = 800;

const tabs = new Map();
const pointers = new Map();
let chosen = null;
let scrolledTo = null;
let latestRequest = 0;
let answered = false;
let editPending = false;
let picking = false;

function adopt(panel) {
  const tab = one("[role=tab]", panel);
  tab.addEventListener("click", () => {
    latestRequest++;
    choose(panel);
  });
  tabs.set(panel, tab);
  one("#tabs").append(tab);
  one("#options").append(panel);
}

function replaceOptions(kind, html) {
  for (const [panel, tab] of tabs) {
    if (panel.dataset.kind !== kind) continue;
    tabs.delete(panel);
    tab.remove();
    panel.remove();
  }
  const fresh = all(".option", new DOMParser().parseFromString(html, "text/html"));
  fresh.forEach(adopt);
  choose(fresh[0] ?? [...tabs.keys()][0], kind === "edited");
}

function choose(panel, whileTyping = false) {
  chosen = panel;
  [...tabs].forEach(([other, tab], place) => {
    other.hidden = other !== panel;
    tab.ariaSelected = String(other === panel);
    tab.dataset.key = one("kbd", tab).textContent = place < 9 ? place + 1 : "";
  });
  if (!whileTyping) {
    editPending = false;
    one("textarea", editor).value = panel?.dataset.toml ?? 'item = ""\n[sources.fields]\n';
    showProblem(one(".problem", editor), "");
  }
  settle(true);
  showFields();
  showPage();
}

/** Only what is on the screen can be approved, so not while a newer wish is on its way. */
function settle(done) {
  if (!approveButton) return;
  const isCurrent = chosen?.dataset.kind === "current";
  const publishable = done && chosen?.hasAttribute("data-publishable");
  approveButton.disabled = !publishable || isCurrent;
  if (!acceptButton) return;
  acceptButton.disabled = isCurrent && !publishable;
  acceptButton.classList.toggle("primary", isCurrent);
  approveButton.classList.toggle("primary", !isCurrent);
}

const pagePath = (number) => `${ROOT}/api/v1${sourcePath}/snapshots/${number}/page`;
/** Judged by what has loaded: a click on the last good page must not point at a node of today's. */
const showsToday = () => frame.contentDocument?.location.pathname === pagePath(snapshot);

/** Today's page with the chosen option's marks, or the last good page with its own. */
function showPage(before = false) {
  if (!frame) return;
  if (showsToday() && one("[data-node]", frame.contentDocument)) scrolledTo = [frame.contentWindow.scrollX, frame.contentWindow.scrollY];
  if (beforeButton) beforeButton.ariaPressed = String(before);
  one("#shown").textContent = before ? "Last good page" : "Saved page";
  const wrapper = (before ? beforeButton : chosen)?.dataset.wrapper;
  const query = wrapper ? `?${new URLSearchParams({ wrapper })}` : "";
  frame.contentWindow.location.replace(pagePath(before ? beforeButton.dataset.snapshot : snapshot) + query);
}

/** Scrolls to the first of these marks, unless one is in view. */
function reveal(selector, sideways = false) {
  const view = frame.contentWindow;
  const marks = all(selector, frame.contentDocument).map((node) => node.getBoundingClientRect());
  if (marks.length && !marks.some((box) => box.top >= 0 && box.top < view.innerHeight * 0.7)) {
    view.scrollBy(0, marks[0].top - 110);
  }
  if (sideways && marks.length && !marks.some((box) => box.left >= 0 && box.left < view.innerWidth * 0.9)) {
    view.scrollBy(marks[0].left - 110, 0);
  }
}

/** The page runs no script, so it is listened to from here. */
function onPageLoaded() {
  const page = frame.contentDocument;
  const view = frame.contentWindow;
  if (!page?.body) return;
  if (showsToday()) view.scrollTo(...(scrolledTo ?? [0, 0]));
  reveal("[data-field]");
  page.addEventListener("keydown", onKey);
  if (!approveButton || !showsToday()) return;
  page.body.classList.add("pointing");
  for (const pointer of pointers.values()) {
    if (Number.isInteger(pointer)) one(`[data-node="${pointer}"]`, page)?.classList.add("pinned");
  }
  page.addEventListener("click", (event) => {
    const node = event.target.closest("[data-node]");
    if (node && view.getSelection().isCollapsed) pointAt(Number(node.dataset.node));
  });
}

/** Asks for new options of one kind. An answer that a later request has overtaken is dropped. */
async function requestOptions(kind, route, body, problem) {
  const turn = ++latestRequest;
  settle(false);
  one("#options").ariaBusy = "true";
  try {
    const html = await send(`${sourcePath}/edit/${route}`, { ...body, snapshot });
    showProblem(problem, "");
    if (turn === latestRequest) replaceOptions(kind, html);
    return true;
  } catch (error) {
    if (turn === latestRequest) showProblem(problem, error.message);
    showNews();
    return false;
  } finally {
    one("#options").ariaBusy = null;
  }
}

/** A pick starts from the tab that is shown, with whatever has just been typed. */
async function pointAt(pointer) {
  const field = one(":checked", pointerForm);
  picking = true;
  const isReady = !editPending || (await previewEdit());
  picking = false;
  if (!isReady) return;
  if (chosen?.dataset.kind !== "pointed") unpin();
  const wrapper = chosen && JSON.parse(chosen.dataset.wrapper);
  const wanted = Object.fromEntries([...pointers, [field.value, pointer]]);
  if (await requestOptions("pointed", "pointed", { pointers: wanted, wrapper }, one("#pointer-problem"))) {
    pointers.set(field.value, pointer);
    field.parentElement.classList.add("pinned");
    one("[type=reset]", pointerForm).hidden = false;
  } else {
    settle(true);
  }
}

function unpin() {
  pointers.clear();
  all(".pinned", pointerForm).forEach((label) => label.classList.remove("pinned"));
}

function forgetPointers() {
  unpin();
  one("[type=reset]", pointerForm).hidden = true;
  replaceOptions("pointed", "");
}

/** A pick can name only a field of the tab that is shown. */
function showFields() {
  if (!pointerForm || !chosen) return;
  const names = Object.keys(JSON.parse(chosen.dataset.wrapper).fields);
  const labels = all("label", pointerForm);
  if (labels.map((label) => label.textContent).join("\n") === names.join("\n")) return;
  const checked = one(":checked", pointerForm)?.value;
  labels.forEach((label) => label.remove());
  pointerForm.prepend(...names.map((name, place) => {
    const radio = Object.assign(document.createElement("input"), { type: "radio", name: "field", value: name, disabled: !approveButton });
    radio.checked = Boolean(approveButton) && (names.includes(checked) ? name === checked : place === 0);
    const label = document.createElement("label");
    label.dataset.field = place;
    label.append(radio, name);
    return label;
  }));
}

function showMoreRows(button) {
  const panel = button.closest(".option");
  const query = new URLSearchParams({ snapshot, wrapper: panel.dataset.wrapper, start: button.dataset.start });
  whileBusy(button, async () => {
    const found = new DOMParser().parseFromString(await send(`${sourcePath}/edit/rows?${query}`, undefined, "GET"), "text/html");
    for (const rows of all("tbody", found)) one("table", panel).insertBefore(rows, one(".other-page", panel));
    button.parentElement.replaceWith(...all(".more", found));
  });
}

/** Says what has happened to the source meanwhile. The records on the screen stay as they are. */
async function showNews(refused = false) {
  const known = { snapshot, review, version: workbench.dataset.version, refused };
  const query = new URLSearchParams(Object.entries(known).filter(([, value]) => value));
  const news = one("#news");
  try {
    const html = await send(`${sourcePath}/edit/news?${query}`, undefined, "GET");
    if (!answered && html !== news.dataset.html) news.innerHTML = news.dataset.html = html;
  } catch (error) {
    const callout = Object.assign(document.createElement("div"), { className: "callout bad", textContent: error.message });
    news.dataset.html = "";
    news.replaceChildren(callout);
  }
}

/** The person's own selectors go with them to the newer page. */
function keepDraft() {
  const isOwn = editPending || ["edited", "pointed"].includes(chosen?.dataset.kind);
  if (isOwn) sessionStorage.setItem("draft", JSON.stringify([sourcePath, one("textarea", editor).value]));
}

function restoreDraft() {
  const [path, toml] = JSON.parse(sessionStorage.getItem("draft")) ?? [];
  sessionStorage.removeItem("draft");
  if (path !== sourcePath || !approveButton) return;
  editor.hidden = false;
  one("textarea", editor).value = toml;
  previewEdit();
}

/** An answer that the source has overtaken is refused, and leads to what there is now. */
function answer(path, body, describe) {
  if (answered) return;
  whileBusy(one(".actions"), async () => {
    try {
      const [text, bad] = describe(await send(`/api/v1${path}`, body));
      answered = true;
      leave(review ? "/reviews/next" : sourcePath, text, bad);
    } catch (error) {
      await showNews(true);
      const onward = one("#news [data-onward]")?.dataset.onward;
      if (!onward) throw error;
      answered = true;
      keepDraft();
      leave(onward, error.message, true);
    }
  });
}

function describeReport(report) {
  const others = report.others ?? [];
  const left = others.filter((other) => other.outcome !== "repaired");
  const broken = left.filter((other) => other.outcome !== "ok");
  const later = left.filter((other) => other.outcome === "ok").map((other) => other.source);
  const andMore = (list) => (list.length > MOST_NAMED ? ` and ${list.length - MOST_NAMED} more` : "");
  const lines = [
    `Published ${counted(report.records, "record")} of ${report.source} with version ${report.wrapper_version}.` +
      (others.length ? ` The fix also holds on ${others.length - left.length} of ${counted(others.length, "other source")}.` : ""),
    ...broken.slice(0, MOST_NAMED).map((other) => `${other.source} still waits: ${other.reasons.join(" ")}`),
    andMore(broken) && `…${andMore(broken)} that still wait.`,
    later.length && `Not broken so far, and fixed if they break: ${later.slice(0, MOST_NAMED).join(", ")}${andMore(later)}.`,
  ];
  return [lines.filter(Boolean).join("\n"), broken.length > 0];
}

function describeRejection({ id, source, others }) {
  const named = (status) => others.filter((other) => other.status === status).map((other) => other.source).join(", ");
  const lines = [
    `Rejected review ${id} of ${source}.`,
    named("rejected") && `Also rejected: ${named("rejected")}.`,
    named("open") && `Still open, since they ask something else: ${named("open")}.`,
  ];
  return [lines.filter(Boolean).join("\n")];
}

const forIncident = () => one("#incident")?.checked ?? false;

function approve() {
  const { kind, number } = chosen.dataset;
  const wrapper = JSON.parse(chosen.dataset.wrapper);
  if (!review) {
    const replaces = Number(workbench.dataset.version) || null;
    return answer(`${sourcePath}/wrappers`, { wrapper, snapshot, replaces }, describeReport);
  }
  const choice = kind === "candidate" ? { candidate: Number(number) } : { wrapper };
  answer(`/reviews/${review}/approve`, { ...choice, snapshot, incident: forIncident() }, describeReport);
}

/** The first press shows the records that the second would publish. */
function accept(event) {
  if (event.detail > 1) return;
  const current = one("[data-kind=current]");
  if (chosen === current) return answer(`/reviews/${review}/accept`, { snapshot }, describeReport);
  latestRequest++;
  choose(current);
  tabs.get(current).scrollIntoView();
  if (acceptButton.disabled) return;
  notify("These are the records that the current wrapper finds. Press again to publish them.");
  settle(false);
  setTimeout(() => chosen === current && settle(!editPending), ACCEPT_ASLEEP_MS);
}

async function reject() {
  const incident = forIncident();
  const further = incident ? "\n\nThe other sources' reviews are rejected too, where they offer the same." : "";
  if (!(await confirmed(one("#reject").dataset.question + further, "Reject"))) return;
  answer(`/reviews/${review}/reject`, { incident }, describeRejection);
}

function openEditor() {
  editor.hidden = false;
  one("textarea", editor).focus();
}

async function previewEdit() {
  const box = one("textarea", editor);
  const toml = box.value;
  const isValid = await requestOptions("edited", "typed", { toml }, one(".problem", editor));
  editPending = !isValid || box.value !== toml;
  return isValid;
}

// A pick sends the edit ahead of itself, and must not be overtaken by it.
const previewSoon = debounced(() => editPending && !picking && previewEdit(), 250);

frame?.addEventListener("load", onPageLoaded);
approveButton?.addEventListener("click", approve);
acceptButton?.addEventListener("click", accept);
one("#reject")?.addEventListener("click", reject);
one("#edit")?.addEventListener("click", openEditor);
editor.addEventListener("input", () => {
  latestRequest++;
  editPending = true;
  settle(false);
  previewSoon();
});
beforeButton?.addEventListener("click", () => showPage(beforeButton.ariaPressed !== "true"));
pointerForm?.addEventListener("click", ({ target }) => {
  if (target.type === "radio") reveal(`[data-field="${target.parentElement.dataset.field}"]`, true);
});
pointerForm?.addEventListener("reset", forgetPointers);
pointerForm?.addEventListener("submit", (event) => {
  event.preventDefault();
  const input = pointerForm.elements.value;
  if (input.value.trim()) pointAt(input.value);
  input.blur();
});
workbench.addEventListener("click", ({ target }) => {
  if (target.matches("[data-start]")) showMoreRows(target);
  if (target.matches("#news a")) keepDraft();
});
all(".option").forEach(adopt);
choose(one(".option"));
editor.hidden = Boolean(review) || !approveButton;
restoreDraft();
setInterval(() => document.hidden || showNews(), NEWS_MS);
