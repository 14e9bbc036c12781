// The page: takes articles, asks the service, and hands its answers to view.js.

const byId = (id) => document.getElementById(id);
const { examples, mostBytes } = JSON.parse(byId("data").textContent);

/** Where one article is put: typed text, or a saved page that the service will read. */
class Slot {
  constructor(node) {
    this.node = node;
    this.box = node.querySelector("textarea");
    this.hint = this.box.placeholder;
    this.box.addEventListener("input", () => this.holdPage(null));
    const chooser = node.querySelector("input");
    node.querySelector("button").addEventListener("click", () => chooser.click());
    chooser.addEventListener("change", () => {
      this.open(chooser.files[0]);
      chooser.value = ""; // Or choosing the same file again would do nothing.
    });
  }

  get article() {
    return this.page ?? { text: this.box.value };
  }

  get isEmpty() {
    return !this.page && !this.box.value.trim();
  }

  holdPage(page) {
    this.page = page;
    this.box.placeholder = page ? `Saved page: ${page.id}. Type or paste to replace it.` : this.hint;
  }

  fill(text, page = null) {
    this.box.value = text;
    this.holdPage(page);
  }

  async open(file) {
    try {
      const content = await textOf(file);
      if (file.type.includes("html")) this.fill("", { html: content, id: file.name });
      else this.fill(content);
      if (!shownSlots().some((slot) => slot.isEmpty)) explain();
    } catch (error) {
      byId("problem").textContent = `Cannot read ${file.name}: ${error.message}.`;
    }
  }
}

const slots = [...document.querySelectorAll(".slot")].map((node) => new Slot(node));
const shownSlots = () => slots.filter((slot) => !slot.node.hidden);
let latest = new AbortController();

async function textOf(file) {
  if (file.size > mostBytes) throw new Error(`it is over ${mostBytes.toLocaleString("en")} bytes`);
  if (!/^$|plain|markdown|html/.test(file.type)) throw new Error("give a text file or a saved page");
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error("it is not UTF-8 text; paste the article instead");
  }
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

/** Runs `job` in place of any earlier one, showing that it waits and how it failed. */
async function attempt(waiting, failure, job) {
  latest.abort();
  const { signal } = (latest = new AbortController());
  byId("problem").textContent = "";
  byId("status").textContent = waiting;
  byId("result").ariaBusy = "true";
  try {
    await job(signal);
    byId("unlock").hidden = true;
  } catch (error) {
    if (signal.aborted) return;
    const isLocked = error instanceof Locked;
    byId("result").replaceChildren();
    byId("problem").textContent = isLocked ? error.message : `${failure}: ${error.message}.`;
    byId("unlock").hidden = !isLocked;
    if (isLocked) byId("token").select();
  }
  byId("status").textContent = "";
  byId("result").ariaBusy = "false";
}

function explain() {
  const articles = shownSlots().map((slot) => slot.article);
  attempt("Reading…", "No verdict", async (signal) => {
    const { colours } = await call("v1/model", signal);
    const answers = articles.map((article, index) =>
      call("v1/explain", signal, article).catch((error) => {
        if (articles.length > 1) error.message += ` (${ORDINALS[index].toLowerCase()})`;
        throw error;
      }),
    );
    const explanations = await Promise.all(answers);
    // Pasted text has no name, and the service's default, its position, would mean nothing.
    explanations.forEach((one, index) => (one.id = articles[index].id ?? ""));
    byId("result").replaceChildren(explanationView(explanations, colours));
    byId("result").focus();
  });
}

function connect() {
  attempt("", "Not ready", (signal) => call("v1/model", signal));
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
