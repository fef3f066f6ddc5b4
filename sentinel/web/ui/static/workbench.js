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
const MOST_NAMED = 10;

const tabs = new Map();
const pointers = new Map();
let chosen = null;
let scrolledTo = null;
let latestRequest = 0;
let answered = false;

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
    one("textarea", editor).value = panel?.dataset.toml ?? 'item = ""\n[sources.fields]\n';
    showProblem(one(".problem", editor), "");
  }
  settle(true);
  showPage();
}

/** Only what is on the screen can be approved, so not while a newer wish is on its way. */
function settle(done) {
  if (!approveButton) return;
  const { kind, count } = chosen?.dataset ?? {};
  approveButton.disabled = !done || !Number(count) || kind === "current";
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
    return false;
  } finally {
    one("#options").ariaBusy = null;
  }
}

async function pointAt(pointer) {
  const field = one(":checked", pointerForm);
  const wanted = Object.fromEntries([...pointers, [field.value, pointer]]);
  if (await requestOptions("pointed", "pointed", { pointers: wanted }, one("#pointer-problem"))) {
    pointers.set(field.value, pointer);
    field.parentElement.classList.add("pinned");
    one("[type=reset]", pointerForm).hidden = false;
  } else {
    settle(true);
  }
}

function forgetPointers() {
  pointers.clear();
  all(".pinned", pointerForm).forEach((label) => label.classList.remove("pinned"));
  one("[type=reset]", pointerForm).hidden = true;
  replaceOptions("pointed", "");
}

function answer(path, body, describe) {
  if (answered) return;
  whileBusy(one(".actions"), async () => {
    const [text, bad] = describe(await send(`/api/v1${path}`, body));
    answered = true;
    leave(review ? "/reviews/next" : sourcePath, text, bad);
  });
}

function describeReport(report) {
  const others = report.others ?? [];
  const waiting = others.filter((other) => other.outcome === "review");
  const fixed = others.length - waiting.length;
  const lines = [
    `Published ${counted(report.records, "record")} of ${report.source} with version ${report.wrapper_version}.` +
      (others.length ? ` The fix also holds on ${fixed} of ${counted(others.length, "other source")}.` : ""),
    ...waiting.slice(0, MOST_NAMED).map((other) => `${other.source} still waits: ${other.reasons.join(" ")}`),
  ];
  return [lines.join("\n"), waiting.length > 0];
}

function approve() {
  const { kind, number } = chosen.dataset;
  const wrapper = JSON.parse(chosen.dataset.wrapper);
  if (!review) {
    const replaces = Number(workbench.dataset.version) || null;
    return answer(`${sourcePath}/wrappers`, { wrapper, snapshot, replaces }, describeReport);
  }
  const choice = kind === "candidate" ? { candidate: Number(number) } : { wrapper };
  const incident = one("#incident")?.checked ?? false;
  answer(`/reviews/${review}/approve`, { ...choice, snapshot, incident }, describeReport);
}

/** The first press shows the records that the second would publish. */
function accept() {
  const current = one("[data-kind=current]");
  if (chosen === current) return answer(`/reviews/${review}/accept`, { snapshot }, describeReport);
  choose(current);
  notify("These are the records that the current wrapper finds. Press again to publish them.");
}

async function reject() {
  if (!(await confirmed(one("#reject").dataset.question, "Reject"))) return;
  answer(`/reviews/${review}/reject`, undefined, (closed) => [`Rejected review ${closed.id} of ${closed.source}.`]);
}

function openEditor() {
  editor.hidden = false;
  one("textarea", editor).focus();
}

const previewSoon = debounced(() => {
  requestOptions("edited", "typed", { toml: one("textarea", editor).value }, one(".problem", editor));
}, 250);

frame?.addEventListener("load", onPageLoaded);
approveButton?.addEventListener("click", approve);
one("#accept")?.addEventListener("click", accept);
one("#reject")?.addEventListener("click", reject);
one("#edit")?.addEventListener("click", openEditor);
editor.addEventListener("input", () => {
  latestRequest++;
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
all(".option").forEach(adopt);
choose(one(".option"));
editor.hidden = Boolean(review) || !approveButton;
