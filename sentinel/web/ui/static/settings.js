// Changing a source's settings.
"use strict";

const form = one("#settings");

onSubmit(form, async () => {
  const typed = new FormData(form);
  const path = `/sources/${encodeURIComponent(form.dataset.source)}`;
  const key = typed.getAll("key");
  const inputs = { url: typed.get("url"), ...scheduleIn(form), key: key.length ? key : null, tags: typed.get("tags").match(/[^\s,]+/g) };
  await send(`${path}/settings`, { inputs, others: typed.get("others") });
  leave(path, "Saved the settings.");
});
