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

function offerKeys() {
  const { key, wrapper } = Object.fromEntries(new FormData(saveForm));
  const fields = wrapper ? Object.keys(JSON.parse(wrapper).fields) : [];
  saveForm.elements.key.replaceChildren(new Option("none", ""), ...fields.map((name) => new Option(name, name, false, name === key)));
}

/** The chosen suggestion, with the types that are ticked in it. */
function chosenWrapper() {
  const radio = one("[name=wrapper]:checked", saveForm);
  const wrapper = JSON.parse(radio.value);
  for (const box of all(".type :checked", radio.closest(".suggestion"))) wrapper.fields[box.dataset.fieldName].type = box.value;
  return wrapper;
}

// Suggestions are for what was searched. Once that changes, they must not be saved.
findForm.addEventListener("input", () => {
  suggestedFor = null;
  saveForm.hidden = true;
});

onSubmit(findForm, async () => {
  const request = { url: findForm.elements.url.value, render: findForm.elements.render.checked || null };
  suggestedFor = request;
  saveForm.hidden = true;
  const html = await send("/add", { ...request, examples: examples() });
  if (suggestedFor !== request) throw new Error("The form changed during the search. Search again.");
  one("#suggestions").innerHTML = html;
  one("#details").hidden = !one("[name=wrapper]", saveForm);
  const name = saveForm.elements.name;
  // Only a name that the person has typed outlasts its address.
  name.defaultValue = nameFor(request.url);
  offerKeys();
  saveForm.hidden = false;
});

one("#suggestions").addEventListener("change", offerKeys);

onSubmit(saveForm, async () => {
  const { name, key } = Object.fromEntries(new FormData(saveForm));
  await send("/api/v1/sources", { name, ...suggestedFor, ...scheduleIn(saveForm), key: key || null, ...chosenWrapper() });
  const path = `/sources/${encodeURIComponent(name)}`;
  // So that its page opens with records. If this fails, the daemon's own check follows.
  await send(`/api/v1${path}/checks`).catch(() => null);
  leave(path, `Added ${name}.`);
});

one("#more").addEventListener("click", () => {
  one("#examples").append(one("#example").content.cloneNode(true));
  one("#examples .example:last-child input").focus();
});
