// Adding a source: examples to suggestions, and a suggestion to a source.
"use strict";

const findForm = one("#find");
const saveForm = one("#save");
let suggestedFor = null;

function examples() {
  const typed = new FormData(findForm);
  const names = typed.getAll("field").map((name) => name.trim());
  const records = ["first", "second"].map((column) =>
    typed.getAll(column).map((value, row) => [names[row], value]).filter(([, value]) => value.trim()),
  );
  const filled = records.filter((record) => record.length);
  if (!filled.length) throw new Error("Give at least one value from the page.");
  for (const record of filled) {
    const used = new Set(record.map(([name]) => name));
    if (used.has("") || used.size < record.length) throw new Error("Give each field a name of its own.");
  }
  return filled.map(Object.fromEntries);
}

function nameFor(address) {
  const { hostname, pathname } = new URL(address);
  const last = pathname.split("/").findLast((step) => /[a-z]/i.test(step))?.replace(/\.\w+$/, "");
  return (last || hostname).toLowerCase().match(/\w+/g)?.join("-") ?? "";
}

function onSubmit(form, work) {
  const problem = one(".problem", form);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    showProblem(problem, "");
    whileBusy(form, work, (message) => showProblem(problem, message));
  });
}

onSubmit(findForm, async () => {
  const url = findForm.elements.url.value;
  const request = { url, render: findForm.elements.render.checked || null };
  saveForm.hidden = true;
  one("#suggestions").innerHTML = await send("/add", { ...request, examples: examples() });
  const best = one("[name=wrapper]", saveForm);
  if (!best) throw new Error("Nothing on the page is like those values. Copy them as it shows them. If scripts draw them, tick the box above.");
  const fields = Object.keys(JSON.parse(best.value).fields);
  saveForm.elements.key.replaceChildren(new Option("none", ""), ...fields.map((name) => new Option(name, name)));
  saveForm.elements.name.value ||= nameFor(url);
  suggestedFor = request;
  saveForm.hidden = false;
});

onSubmit(saveForm, async () => {
  const { name, every, key, wrapper } = Object.fromEntries(new FormData(saveForm));
  const settings = { name, ...suggestedFor, every: every || null, key: key || null };
  await send("/api/v1/sources", { ...settings, ...JSON.parse(wrapper) });
  const path = `/sources/${encodeURIComponent(name)}`;
  // So that its page opens with records. If this fails, the daemon's own check follows.
  await send(`/api/v1${path}/checks`).catch(() => null);
  leave(path, `Added ${name}.`);
});

one("#more").addEventListener("click", () => {
  one("#examples").append(one("#example").content.cloneNode(true));
  one("#examples .example:last-child input").focus();
});
