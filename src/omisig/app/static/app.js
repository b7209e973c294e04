// Saves each entry as it changes, uploads files, and keeps the page up to date.
const activity = document.getElementById("activity");
const parsed = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
const saves = () => document.querySelector("[data-saves]").dataset.saves;
const GONE = "The app does not answer. If it was started again, open the address that it printed.";
let pending = Promise.resolve(), queued = 0;

function tell(text, isError = false) {
  activity.textContent = text;
  activity.className = isError ? "error" : "";
}

async function send(address, options) {
  const response = await fetch(address, options).catch(() => Promise.reject(new Error(GONE)));
  if (response.status === 413) throw new Error("That file is over the limit of 2 GB.");
  if (!response.ok) throw new Error((await parsed(response)).querySelector(".error")?.textContent ?? GONE);
  return response;
}

// One thing after another, so that nothing overtakes the entry before it.
function inTurn(task) {
  queued += 1;
  document.body.ariaBusy = "true";
  pending = pending.then(task).catch((error) => tell(error.message, true)).finally(() => {
    queued -= 1;
    if (!queued) document.body.ariaBusy = "false";
  });
}

const post = (entries) => send(`${saves()}entries`, { method: "POST", body: JSON.stringify(entries), keepalive: true });

async function refresh() {
  tell("Checking…");
  const page = await parsed(await send(location.href));
  tell("");
  // The page is older than what was entered meanwhile, so it is fetched again after that is saved.
  if (queued > 1) return inTurn(refresh);
  const main = document.querySelector("main"), focused = document.activeElement.id;
  const opened = [...main.querySelectorAll("details[open]")].map((one) => one.id);
  const scrolled = [...main.querySelectorAll(".scroll[id]")].map((one) => [one.id, one.scrollLeft]);
  main.replaceWith(page.querySelector("main"));
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  for (const [id, left] of scrolled) document.getElementById(id)?.scrollTo({ left });
  document.getElementById(focused)?.focus({ preventScroll: true });
}

function valuesOf(name) {
  return [...document.getElementsByName(name)].flatMap((control) => {
    if (control.matches("[type=checkbox], [type=radio]")) return control.checked ? [control.value] : [];
    return control.matches("textarea") ? control.value.split("\n").map((line) => line.trim()) : [control.value];
  }).filter((value) => value !== "");
}

const ENTRY = "[data-saves] :is(input, select, textarea)[name]:not([data-unsaved])";

document.addEventListener("input", ({ target }) => {
  if (!target.matches(ENTRY)) return;
  const entries = { [target.name]: valuesOf(target.name) };
  inTurn(() => post(entries));
});

document.addEventListener("change", ({ target }) => {
  if (target.id === "files") upload([...target.files]);
  else if (target.matches(ENTRY) && target.matches("[data-refresh], [aria-invalid]")) inTurn(refresh);
});

document.addEventListener("click", ({ target }) => {
  const { set, remove } = target.dataset;
  if (set) inTurn(() => post(JSON.parse(set)).then(refresh));
  if (remove) inTurn(() => send(`${saves()}upload?${new URLSearchParams({ name: remove })}`, { method: "DELETE" }).then(refresh));
});

// What runs is what this tab shows, even if another tab has changed the study since.
document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-saves]")) return;
  event.preventDefault();
  inTurn(async () => {
    const names = [...document.querySelectorAll(ENTRY)].map((control) => control.name);
    await post(Object.fromEntries(names.map((name) => [name, valuesOf(name)])));
    tell("Checking…");
    document.querySelector("form[data-saves]").submit();
  });
});

function upload(files) {
  inTurn(async () => {
    for (const file of files) {
      tell(`Copying ${file.name}…`);
      await send(`${saves()}upload?${new URLSearchParams({ name: file.name })}`, { method: "PUT", body: file });
    }
    await refresh();
  });
}

document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  if (document.getElementById("drop")) upload([...event.dataTransfer.files]);
});

async function follow() {
  const page = await parsed(await send(location.href));
  const live = [...document.querySelectorAll("[data-live]")].map((part) => [part, page.getElementById(part.id)]);
  const stateOf = (one) => one.querySelector("main").dataset.state;
  if (stateOf(page) !== stateOf(document) || live.some(([, now]) => !now)) return location.reload();
  for (const [part, now] of live) part.replaceWith(now);
  setTimeout(() => inTurn(follow), 300);
}

if (document.querySelector("[data-live]")) inTurn(follow);
document.querySelector("main .error")?.focus();
// A browser may bring a page back from memory, as it was before what has been saved since.
addEventListener("pageshow", (event) => event.persisted && location.reload());
