// The page: takes articles, asks the service, and hands its answers to view.js.

const byId = (id) => document.getElementById(id);
const { examples, mostBytes } = JSON.parse(byId("data").textContent);

/** Where one article is put: typed text, or a file that the service reads. */
class Slot {
  file = null;
  opening = new AbortController();

  constructor(node) {
    this.node = node;
    this.box = node.querySelector("textarea");
    this.box.addEventListener("input", () => this.hold(null));
    const chooser = node.querySelector("input");
    node.querySelector("button").addEventListener("click", () => chooser.click());
    chooser.addEventListener("change", () => {
      if (chooser.files.length) this.open(chooser.files[0]);
      chooser.value = ""; // Or choosing the same file again would do nothing.
    });
  }

  get content() {
    return this.file ?? this.box.value;
  }

  get isEmpty() {
    return !this.box.value.trim();
  }

  /** A file stands for the text in the box until that is edited. */
  hold(file, explanation = null) {
    this.opening.abort(); // A slow file must not replace what was typed meanwhile.
    Object.assign(this, { file, explanation });
    markIfEdited();
  }

  fill(text, file = null, explanation = null) {
    this.box.value = text;
    this.hold(file, explanation);
  }

  /** The explanation that came with opening a file serves once. */
  async explain(signal) {
    const { file, explanation } = this;
    this.explanation = null;
    const answer = explanation ?? (await call("v1/explain", signal, file ?? { text: this.box.value }));
    // Pasted text has no name, and the service's default, its position, would mean nothing.
    return { ...answer, id: file?.id ?? "" };
  }

  open(chosen) {
    this.opening.abort();
    const { signal } = (this.opening = new AbortController());
    attempt(signal, "Reading…", `No verdict on ${chosen.name}`, async () => {
      const file = { id: chosen.name, file_base64: await base64Of(chosen) };
      const explanation = await call("v1/explain", signal, file);
      this.fill([explanation.title, explanation.text].filter(Boolean).join("\n\n"), file, explanation);
      if (!shownSlots().some((slot) => slot.isEmpty)) explain();
    });
  }
}

const slots = [...document.querySelectorAll(".slot")].map((node) => new Slot(node));
const shownSlots = () => slots.filter((slot) => !slot.node.hidden);
let latest = new AbortController();
let waits = 0;
// What the slots held when the verdict on show was asked for.
let judged = [];

function markIfEdited() {
  const isEdited = judged.some((content, index) => content !== slots[index].content);
  byId("result").classList.toggle("outdated", isEdited);
  const warning = isEdited ? "The text has changed, and this verdict is for the earlier one. Explain it again." : "";
  if (byId("outdated").textContent !== warning) byId("outdated").textContent = warning;
}

function show(contents, ...view) {
  judged = contents;
  byId("result").replaceChildren(...view);
  markIfEdited();
}

async function base64Of(file) {
  if (file.size > mostBytes) throw new Error(`it is over ${mostBytes.toLocaleString("en")} bytes`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

class Locked extends Error {}

async function call(route, signal, body) {
  const token = byId("token").value;
  const response = await fetch(route, {
    method: body ? "POST" : "GET",
    headers: {
      "Content-Type": "application/json",
      ...(token && { Authorization: `Bearer ${token}` }),
    },
    body: JSON.stringify(body),
    signal,
  }).catch(() => {
    throw new Error("the service cannot be reached");
  });
  if (response.ok) return response.json();
  if (response.status === 401) throw new Locked(token ? "That token is not the right one." : "");
  // Ray Serve and proxies answer in plain text.
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.error ?? `the service answered ${response.status}; try again shortly`);
}

/** Runs `job`, showing that it waits and how it failed. */
async function attempt(signal, waiting, failure, job) {
  byId("problem").textContent = "";
  byId("status").textContent = waiting;
  byId("result").ariaBusy = "true";
  waits++;
  try {
    await job();
    byId("unlock").hidden = true;
  } catch (error) {
    if (signal.aborted) return;
    const isLocked = error instanceof Locked;
    byId("problem").textContent = isLocked ? error.message : `${failure}: ${error.message}.`;
    byId("unlock").hidden = !isLocked;
    if (isLocked) byId("token").select();
  } finally {
    if (!--waits) {
      byId("status").textContent = "";
      byId("result").ariaBusy = "false";
    }
  }
}

function inPlaceOfTheLast() {
  latest.abort();
  return (latest = new AbortController()).signal;
}

function explain() {
  const [asked, signal] = [shownSlots(), inPlaceOfTheLast()];
  const contents = asked.map((slot) => slot.content);
  attempt(signal, "Reading…", "No verdict", async () => {
    const answers = asked.map((slot, index) =>
      slot.explain(signal).catch((error) => {
        if (asked.length > 1 && !(error instanceof Locked)) error.message += ` (${ORDINALS[index].toLowerCase()})`;
        throw error;
      }),
    );
    try {
      const [{ colours }, ...explanations] = await Promise.all([call("v1/model", signal), ...answers]);
      show(contents, explanationView(explanations, colours));
    } catch (error) {
      if (!signal.aborted) show([]);
      throw error;
    }
    // Whoever went on typing keeps their place.
    if (!byId("outdated").textContent) byId("result").focus();
  });
}

function connect() {
  const signal = inPlaceOfTheLast();
  attempt(signal, "", "Not ready", () => call("v1/model", signal));
}

byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  explain();
});
byId("ask").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    explain();
  }
});
byId("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  if (slots[0].isEmpty) {
    slots[0].box.focus();
    connect();
  } else explain();
});
byId("example").addEventListener("click", () => {
  shownSlots().forEach((slot, index) => slot.fill(examples[index]));
  explain();
});
byId("compare").addEventListener("change", (event) => {
  slots[1].node.hidden = !event.target.checked;
});
// On the whole document, or a near miss would make the browser leave the page for the file.
for (const name of ["dragover", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    const [file] = event.dataTransfer.files;
    const target = slots.find((slot) => slot.node.contains(event.target));
    if (file) (target ?? shownSlots().find((slot) => slot.isEmpty) ?? slots[0]).open(file);
  });
}
connect();
