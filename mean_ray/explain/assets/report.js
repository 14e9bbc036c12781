// Draws the report's tables, and the panel of articles and sentences that an address such as
// #outlet/3 stands for. An estimate is [articles, mean, low, high].

const data = JSON.parse(document.getElementById("data").textContent);
const { scale, outlets, names, stories, articles, labels, fewest } = data;
const numbered = new Map(articles.map((article) => [article.number, article]));
const outletPlaces = new Map(outlets.map((outlet, place) => [outlet.name, place]));
const middle = (scale.least + 1) / 2;
const NEUTRAL = 0.1; // A score or a tone this near the middle shows nothing.
const SVG = new Set(["svg", "line", "circle", "text", "title", "rect"]);

/** Children are nodes or text, and never markup. */
function make(tag, attributes, ...children) {
  const node = SVG.has(tag) || tag === "svg:a"
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.replace("svg:", ""))
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node[name] = value;
    else if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

const link = (address, ...text) => make("a", { href: `#${address}` }, ...text);
const note = (...text) => make("p", { class: "note" }, ...text);
const number = (value) => value.toLocaleString("en");
const count = (value, noun = "article") => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const signed = (value) => (value >= 0.005 ? "+" : value <= -0.005 ? "−" : "") + Math.abs(value).toFixed(2);
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const colourOf = (label) => data.colours[labels.indexOf(label)] ?? "var(--muted)";
const treatment = (article, name) => article.names.find((one) => one.name === name);

const SCORE = {
  ends: [scale.low, scale.high],
  range: [scale.least, 1],
  write: scale.least ? signed : (value) => value.toFixed(2),
  colour(value) {
    const strength = Math.min(100, (400 * Math.abs(value - middle)) / (1 - middle));
    return `color-mix(in srgb, ${colourOf(value > middle ? scale.high : scale.low)} ${strength}%, #8b8d92)`;
  },
};
const sureTones = names.flatMap((one) => Object.values(one.cells)).filter(({ tone }) => tone[0] >= fewest);
const reach = Math.ceil(10 * Math.max(0.3, ...sureTones.map(({ tone }) => Math.abs(tone[1])))) / 10;
const TONE = {
  ends: ["negative", "positive"],
  range: [-Math.min(1, reach + 0.2), Math.min(1, reach + 0.2)],
  write: signed,
  colour: (value) => (Math.abs(value) < 0.005 ? "var(--muted)" : `var(--${value < 0 ? "negative" : "positive"})`),
};

const interval = (axis, [, , low, high]) => (low === null ? "" : `${axis.write(low)} to ${axis.write(high)}`);
const inWords = (axis, estimate) =>
  `${axis.write(estimate[1])}${estimate[0] > 1 ? ` (95% interval ${interval(axis, estimate)})` : ""} in ${count(estimate[0])}`;
const share = ({ range: [low, high] }, value) => Math.max(0, Math.min(1, (value - low) / (high - low)));
const across = (axis, value) => `${100 * share(axis, value)}%`;
const ends = (axis) => make("span", { class: "ends" },
  make("span", {}, `${axis.write(axis.range[0])} ${axis.ends[0]}`), make("span", {}, `${axis.ends[1]} ${axis.write(axis.range[1])}`));

// Plots

function strip(axis, title, ...marks) {
  return make("svg", { role: "img" }, make("title", {}, title),
    make("line", { class: "rule", x2: "100%", y1: "50%", y2: "50%" }),
    make("line", { class: "zero", x1: "50%", x2: "50%", y1: "-30%", y2: "130%" }), marks);
}

const dot = (axis, value, opacity = 1) =>
  make("circle", { cx: across(axis, value), cy: "50%", r: 5, opacity, style: `fill: ${axis.colour(value)}` });

function whisker(axis, estimate) {
  const [size, mean, low, high] = estimate;
  if (size < fewest) return make("span", { class: "note" }, "too few articles");
  const style = `stroke: ${axis.colour(mean)}; stroke-width: 2`;
  return strip(axis, inWords(axis, estimate),
    make("line", { x1: across(axis, low), x2: across(axis, high), y1: "50%", y2: "50%", style }), dot(axis, mean));
}

const spread = ({ scores }) =>
  strip(SCORE, `From ${SCORE.write(scores[0])} to ${SCORE.write(scores.at(-1))}`, scores.map((score) => dot(SCORE, score, 0.7)));

const mix = (counts) => make("div", { class: "mix", role: "img", title: labels.map((label, n) => `${label}: ${counts[n]}`).join(", ") },
  counts.map((size, n) => size > 0 && make("i", { style: `flex: ${size}; background: ${data.colours[n]}` })));

function periodName(period) {
  const [, month, day] = period.split("-");
  const parts = { year: "numeric", month: month && "short", day: day && "numeric", timeZone: "UTC" };
  return new Date(period).toLocaleDateString("en-GB", parts);
}

/** `address` gives the link for a period. */
function overTime(axis, estimates, address) {
  const slots = data.periods, y = (value) => 160 - 150 * share(axis, value);
  const every = Math.ceil(slots.length / 6), [low, high] = axis.range;
  const rules = [low, (low + high) / 2, high].map((value) => [
    make("line", { class: "rule", x2: "100%", y1: y(value), y2: y(value) }),
    make("text", { x: -8, y: y(value) + 4, "text-anchor": "end" }, axis.write(value))]);
  const captions = axis.ends.map((end, n) => make("text", { x: -8, y: n ? 27 : 151, "text-anchor": "end" }, end.slice(0, 9)));
  const marks = slots.map((period, n) => {
    const x = `${(100 * (n + 0.5)) / slots.length}%`, estimate = estimates[period];
    const caption = (!period || n % every === 0) && make("text",
      { x, y: 180, "text-anchor": "middle", class: n % (2 * every) ? "wide" : null }, period ? periodName(period) : "…");
    if (!estimate) return caption;
    const [size, mean, least, most] = estimate, colour = axis.colour(mean);
    const column = { x: `${(100 * n) / slots.length}%`, width: `${100 / slots.length}%`, height: 165, fill: "transparent" };
    return [caption, make("svg:a", { href: `#${address(period)}`, opacity: size < fewest ? 0.4 : 1 },
      make("title", {}, `${periodName(period)}: ${inWords(axis, estimate)}`), make("rect", column),
      size >= fewest && make("line", { x1: x, x2: x, y1: y(least), y2: y(most), style: `stroke: ${colour}; stroke-width: 2` }),
      make("circle", { cx: x, cy: y(mean), r: 4, style: `fill: ${colour}` }))];
  });
  return [make("div", { class: "chart" }, make("svg", {}, rules, captions, marks)),
    note(`Choose a dot for its articles. A faint one has fewer than ${fewest}.`)];
}

// Tables and lists

/** A filter, and a button for more. `draw` gets the rows that match, and how many to show. */
function browsable(rows, { noun, size, text, draw, tools }, content) {
  let shown = size;
  const texts = new Map(), status = make("span", { class: "note", role: "status" });
  const filter = make("input", { type: "search", placeholder: `Filter ${noun}`, "aria-label": `Filter ${noun}`, oninput: () => update() });
  const more = make("button", { onclick: () => update((shown *= 4)) }, "Show more");
  function update() {
    const wanted = plain(filter.value.trim());
    if (wanted && !texts.size) rows.forEach((row) => texts.set(row, plain(text(row))));
    const found = rows.filter((row) => !wanted || texts.get(row).includes(wanted));
    const which = draw(found, shown) ?? "";
    more.hidden = found.length <= shown;
    status.textContent = !found.length ? "Nothing matches." : more.hidden ? "" : `Showing ${number(shown)} of ${number(found.length)}${which}`;
  }
  update();
  const nodes = [(rows.length > 3 || tools) && make("div", { class: "tools" }, filter, tools), content, make("div", { class: "tools" }, more, status)];
  return { nodes, update };
}

/** Until a heading is chosen, it shows the first rows and both extremes of the column `sorted`. */
function table(rows, columns, { kind = "plotted", sorted, ...options }) {
  let column = columns[sorted], direction = 1, isChosen = false;
  const body = make("tbody");
  const headings = columns.map((own) => make("th", { scope: "col", class: own.kind },
    own.value ? make("button", { onclick: () => choose(own) }, own.title) : own.title));
  function choose(own) {
    direction = own === column ? -direction : own.descends ? -1 : 1;
    [column, isChosen] = [own, true];
    update();
  }
  function compare(a, b) {
    const [x, y] = [column.value(a), column.value(b)];
    if (x == null || y == null) return (x == null) - (y == null);
    return direction * (typeof x === "string" ? x.localeCompare(y) : x - y);
  }
  function draw(found, shown) {
    const valued = column && !isChosen ? found.filter((row) => column.value(row) !== null).sort(compare) : [];
    const chosen = isChosen ? found : [...new Set([...valued.slice(0, 1), ...valued.slice(-1), ...found])].slice(0, shown);
    if (column) chosen.sort(compare);
    body.replaceChildren(...chosen.slice(0, shown).map((row) => make("tr", {},
      columns.map((own, n) => make(n ? "td" : "th", { class: own.kind, scope: n ? null : "row" }, own.cell(row))))));
    headings.forEach((heading, n) => columns[n] === column
      ? heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending") : heading.removeAttribute("aria-sort"));
    return valued.length ? ": the two extremes, and those with the most articles" : "";
  }
  const content = make("div", { class: `scrolls ${kind}` }, make("table", {}, make("thead", {}, make("tr", {}, headings)), body));
  const { nodes, update } = browsable(rows, { text: (row) => row.name, ...options, draw }, content);
  return nodes;
}

const placed = (rows) => rows.map((row, place) => ({ ...row, place }));
const sure = (estimate) => (estimate?.[0] >= fewest ? estimate[1] : null);
const nameColumn = (title, address) => ({ title, value: (row) => row.name, cell: (row) => link(address(row), row.name) });
const countColumn = (title, value, kind = "") => ({ title, kind: `number ${kind}`, descends: true, value, cell: (row) => number(value(row)) });

const estimateColumns = (axis, title, of) => [
  countColumn("Articles", (row) => of(row)[0]),
  { title: ends(axis), kind: "plot", cell: (row) => whisker(axis, of(row)) },
  { title, kind: "number", value: (row) => sure(of(row)), cell: (row) => sure(of(row)) !== null && axis.write(of(row)[1]) },
  { title: "95% interval", kind: "number wide note", cell: (row) => sure(of(row)) !== null && interval(axis, of(row)) },
];

function cell(row, outlet) {
  const tone = row.cells[outlet]?.tone;
  if (!tone) return "";
  const title = `${row.name}, ${outlets[outlet]?.name ?? "all outlets"}: ${inWords(TONE, tone)}`;
  const attributes = { href: `#name/${row.place}/${outlet}`, title, "aria-label": title };
  if (tone[0] < fewest) return make("a", { ...attributes, class: "note" }, `(${tone[0]})`);
  const style = `background: color-mix(in srgb, ${TONE.colour(tone[1])} ${(55 * Math.abs(tone[1])) / reach}%, var(--paper))`;
  return make("a", { ...attributes, style }, signed(tone[1]), make("small", {}, `± ${((tone[3] - tone[2]) / 2).toFixed(2)}`));
}

const views = {
  outlets: () => table(placed(outlets), [
    nameColumn("Outlet", (row) => `outlet/${row.place}`),
    ...estimateColumns(SCORE, "Score", (row) => row.score),
    { title: "Labels", kind: "wide", cell: (row) => mix(row.labels) },
  ], { noun: "outlets", size: 25, sorted: 3 }),

  // At first only as many columns as fit: the others would all be those of one side.
  grid(most = 9) {
    const largest = placed(outlets.slice(0, most));
    largest.sort((a, b) => (sure(a.score) ?? 2) - (sure(b.score) ?? 2));
    const columns = [{ name: "All", place: "all" }, ...largest].map(({ name, place }) => (
      { title: name.replace(/\./g, "\u200b."), value: (row) => sure(row.cells[place]?.tone), cell: (row) => cell(row, place) }));
    const widen = () => grid.replaceWith(views.grid(data.gridOutlets));
    const tools = most < Math.min(outlets.length, data.gridOutlets) && make("button", { onclick: widen }, "More outlets");
    const grid = make("div", {}, table(placed(names), [nameColumn("Name", (row) => `name/${row.place}`), ...columns], { noun: "names", size: 12, kind: "grid", tools }));
    return grid;
  },

  stories: () => table(placed(stories), [
    nameColumn("Story", (row) => `story/${row.place}`),
    countColumn("Articles", (row) => row.numbers),
    countColumn("Outlets", (row) => row.outlets, "wide"),
    { title: ends(SCORE), kind: "plot", cell: spread },
    { title: "Gap", kind: "number", descends: true, value: (row) => row.spread, cell: (row) => row.spread.toFixed(2) },
  ], { noun: "stories", size: 10 }),

  time: () => overTime(SCORE, data.overTime, (period) => `period/${period}`),
};

// Articles and their sentences

function marked(sentence, spellings) {
  const escaped = [...spellings].sort((a, b) => b.length - a.length).map((one) => one.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  const pieces = sentence.split(new RegExp(`(?<!\\p{L})(${escaped.join("|")})(?!\\p{L})`, "u"));
  return pieces.map((piece, n) => (n % 2 ? make("mark", {}, piece) : piece));
}

const quotation = (colour, text, aside) =>
  make("blockquote", { style: `--edge: ${colour}` }, make("span", {}, text), " ", aside && make("small", { class: "note" }, aside));

/** The sentences behind its tone toward `name`; without a name, those behind its score. */
function quotes(article, name, most = 3, isSigned = false) {
  const source = () => isSigned && link(`article/${article.number}`, article.outlet ?? article.title);
  if (!name) return article.weightiest.slice(0, most).map(([n]) => quotation(SCORE.colour(article.score), article.sentences[n], source()));
  const { quotes: own, spellings } = treatment(article, name);
  return own.slice(0, most).map(([n, tone]) => quotation(TONE.colour(tone), marked(article.sentences[n], spellings), source() || signed(tone)));
}

function byline(article, name) {
  const { outlet, url } = article, own = name && treatment(article, name);
  const facts = [
    outletPlaces.has(outlet) ? link(`outlet/${outletPlaces.get(outlet)}`, outlet) : outlet,
    article.date,
    own ? `tone ${signed(own.tone)} in ${count(own.mentions, "mention")}` : `score ${SCORE.write(article.score)}, read as ${article.label}`,
    url && make("a", { href: url, target: "_blank", rel: "noreferrer" }, "Source ↗"),
  ];
  return note(facts.filter(Boolean).map((fact, n) => [n > 0 && " · ", fact]));
}

const card = (article, name, most = 2) =>
  make("article", {}, make("h4", {}, link(`article/${article.number}`, article.title)), byline(article, name), quotes(article, name, most));

function ranked(found, name, isHighFirst) {
  const value = (article) => (name ? treatment(article, name).tone : article.score);
  return [...found].sort((a, b) => (isHighFirst ? -1 : 1) * (value(a) - value(b)));
}

/** `total` counts those that the page does not hold, too. */
function cards(found, [total, mean], name) {
  const list = make("div"), axis = name ? TONE : SCORE;
  const order = make("select", { "aria-label": "Order", onchange: () => update() }, axis.ends.map((end) => make("option", {}, `Most ${end} first`)));
  order.selectedIndex = Number(mean > (name ? 0 : middle));
  const draw = (matching, shown) =>
    list.replaceChildren(...ranked(matching, name, order.selectedIndex).slice(0, shown).map((article) => card(article, name)));
  const text = (article) => [article.title, article.outlet, ...article.sentences].join(" ");
  const { nodes, update } = browsable(found, { noun: "articles", size: 10, text, draw, tools: found.length > 1 && order }, list);
  return [make("h3", {}, name ? "The sentences that set the tone" : "The sentences that weigh most"),
    found.length < total && note(`This page holds a sample of ${number(found.length)} of these ${count(total)}, which favours the extremes. ${name ? "mentions" : "articles"}.csv has them all.`),
    nodes];
}

const heading = (...text) => make("h2", { id: "panel-title", tabindex: -1 }, ...text);
function nameLink(name) {
  const place = names.findIndex((one) => one.name === name);
  return place < 0 ? name : link(`name/${place}`, name);
}

const ofOutlet = (place) => articles.filter((article) => place === "all" || article.outlet === outlets[place].name);
const naming = (name, outlet) => ofOutlet(outlet).filter((article) => treatment(article, name));

function tones(title, noun, rows) {
  const columns = [nameColumn(noun, (row) => row.address), ...estimateColumns(TONE, "Tone", (row) => row.tone)];
  const enough = rows.filter((row) => row.tone?.[0] >= fewest).sort((a, b) => b.tone[0] - a.tone[0]);
  return enough.length > 0 && [make("h3", {}, title), table(enough, columns, { noun: `${noun.toLowerCase()}s`, size: 8, sorted: 3 })];
}

const panels = {
  outlet(place) {
    const { name, score, plain: unadjusted } = outlets[place];
    const summary = score[0] < fewest ? `With ${count(score[0])}, it has too few for a place on the scale.`
      : `It scores ${inWords(SCORE, score)}. Without allowing for its stories, the mean is ${SCORE.write(unadjusted)}.`;
    return [heading(name), make("p", {}, summary), score[0] >= fewest && [whisker(SCORE, score), note(ends(SCORE))],
      cards(ofOutlet(place), score),
      tones("How it treats each name", "Name", names.map((one, n) => ({ name: one.name, tone: one.cells[place]?.tone, address: `name/${n}/${place}` })))];
  },

  name(place, outlet = "all", period = null) {
    const { name, cells, words } = names[place], isAll = outlet === "all", own = cells[outlet];
    const tone = period ? own.overTime[period] : own.tone;
    const others = Object.keys(cells).filter((key) => key !== "all");
    const attended = labels.map((label, n) => words[n].length > 0 && `In articles read as ${label}: ${words[n].join(", ")}. `);
    return [
      heading(isAll && !period ? name : link(`name/${place}`, name), !isAll && [" in ", link(`outlet/${outlet}`, outlets[outlet].name)], period && `, ${periodName(period)}`),
      make("p", {}, `The mean tone is ${inWords(TONE, tone)}.`, !isAll && !period && ` Over all outlets it is ${signed(cells.all.tone[1])}.`),
      isAll && !period && tones("By outlet", "Outlet", others.map((key) => ({ name: outlets[key].name, tone: cells[key].tone, address: `name/${place}/${key}` }))),
      !period && Object.keys(own.overTime).length > 1 && [make("h3", {}, "Over time"), overTime(TONE, own.overTime, (key) => `name/${place}/${outlet}/${key}`)],
      cards(naming(name, outlet).filter((article) => !period || article.period === period), tone, name),
      isAll && !period && attended.some(Boolean) && [make("h3", {}, "Words of feeling that the model attends to nearby"), note(attended)],
    ];
  },

  story(place) {
    const story = stories[place], pair = [numbered.get(story.low), numbered.get(story.high)];
    const side = (article, name) => {
      const own = treatment(article, name), source = article.outlet ?? article.title;
      return make("div", {}, own ? [note(`${source}: tone ${signed(own.tone)} in ${count(own.mentions, "mention")}`), quotes(article, name, 1)] : note(`${source}: not named`));
    };
    return [heading(story.name),
      make("p", {}, `${count(story.numbers)}${story.outlets ? ` from ${count(story.outlets, "outlet")}` : ""}.`), spread(story), note(ends(SCORE)),
      make("h3", {}, "The two that differ most"), make("div", { class: "columns" }, pair.map((article) => card(article, null, 3))),
      story.names.length > 0 && make("h3", {}, "Who is named, and how"),
      story.names.map((name) => make("div", { class: "compared" }, make("h4", {}, nameLink(name)), make("div", { class: "columns" }, pair.map((article) => side(article, name))))),
      story.numbers > 2 && cards(articles.filter((article) => article.story === Number(place)), [story.numbers, scale.least])];
  },

  period(period) {
    const score = data.overTime[period];
    return [heading(periodName(period)), make("p", {}, `The mean score is ${inWords(SCORE, score)}.`),
      cards(articles.filter((article) => article.period === period), score)];
  },

  article(place) {
    const article = numbered.get(Number(place));
    return [heading(article.title), byline(article),
      article.story !== null && make("p", {}, link(`story/${article.story}`, "See how others told this story")),
      article.weightiest.length > 0 && make("h3", {}, "The sentences that weigh most"), quotes(article),
      article.names.map(({ name, tone, mentions }) => [make("h3", {}, nameLink(name)), note(`Tone ${signed(tone)} in ${count(mentions, "mention")}`), quotes(article, name)])];
  },
};

const quoted = new Set();

/** The sentence that best shows an opening finding. One that points the other way never does. */
function example(kind, place, end, outlet) {
  const name = kind === "name" ? names[place].name : null, sign = end === "high" ? 1 : -1;
  const found = name ? naming(name, outlet) : kind === "story" ? [numbered.get(stories[place][end])] : ofOutlet(place);
  const choices = found.flatMap((article) => {
    const own = name && treatment(article, name), lean = own ? own.tone : article.score - middle;
    // A story's two articles differ even when they are on one side.
    const strength = kind === "story" ? 1 : sign * lean - NEUTRAL;
    return (own ? own.quotes : article.weightiest).map(([n, force], rank) => {
      const sentence = article.sentences[n];
      const standsAlone = sentence.length > 40 && sentence.length < 240 && (!own || marked(sentence, own.spellings).length > 1);
      const fit = standsAlone && !quoted.has(sentence) ? 1 : 0.3;
      return { article, sentence, rank, worth: Math.max(0, strength) * (own ? sign * force : force) * fit };
    });
  });
  const best = choices.reduce((one, other) => (other.worth > one.worth ? other : one), { worth: 0 });
  quoted.add(best.sentence);
  if (best.article) return quotes(best.article, name, Infinity, true)[best.rank];
  if (kind === "story") return "";
  const which = outlets[name ? outlet : place], side = (name ? TONE : SCORE).ends[Number(sign > 0)];
  return note(`No article${which ? ` from ${which.name}` : ""}${name ? ` is plainly ${side} toward ${name}` : ` reads plainly as ${side}`}.`);
}

// The panel follows the address, so the browser's Back works and a finding can be linked to.

const dialog = document.querySelector("dialog"), panel = document.getElementById("panel");

function follow() {
  const [kind, ...rest] = location.hash.slice(1).split("/");
  if (!Object.hasOwn(panels, kind)) return dialog.close();
  let content;
  try {
    content = panels[kind](...rest);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    content = [heading("Not in this report"), note("The link may come from another one.")];
  }
  panel.replaceChildren(...make("div", {}, content).childNodes);
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  panel.querySelector("h2").focus({ preventScroll: true });
}

for (const place of document.querySelectorAll("[data-view]")) place.append(make("div", {}, views[place.dataset.view]()));
for (const place of document.querySelectorAll("[data-quote]")) place.append(example(...place.dataset.quote.split("/")));
document.getElementById("back").onclick = () => history.back();
document.getElementById("close").onclick = () => dialog.close();
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
dialog.onclose = () => !dialog.open && location.hash.includes("/") && history.pushState(null, "", "#");
addEventListener("hashchange", follow);
follow();
