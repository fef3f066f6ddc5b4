// What the forms that add a source and change its settings share.
"use strict";

const CRON = /^(@|([\d*,/-]+\s+){2}\S+\s+\S+\s+\S)/;

/** Shows what `work` throws below the form. */
function onSubmit(form, work) {
  const problem = one(".problem", form);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    showProblem(problem, "");
    whileBusy(form, work, (message) => showProblem(problem, message));
  });
}

/** The settings of the inputs that `parts.schedule` writes. */
function scheduleIn(form) {
  const written = form.elements.schedule.value.trim() || null;
  const isCron = CRON.test(written ?? "");
  const timezone = form.elements.timezone.value.trim() || null;
  return { every: isCron ? null : written, cron: isCron ? written : null, timezone };
}

for (const list of all("datalist#zones")) list.append(...Intl.supportedValuesOf("timeZone").map((zone) => new Option(zone)));
