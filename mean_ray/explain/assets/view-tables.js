// What stands beside the text: a table of names or of features, and how to read it.

const MOST_NAMES = 12; // As in the terminal.
const TREATMENT = { negative: "critical", neutral: "neutral", positive: "favourable" };
const PAIRED = " & ";

const isPair = (subject) => subject.kind === "relation";
const tableHead = (...texts) => element("thead", "", element("tr", "", ...texts.map((text) => element("th", "", text))));
const wordsOf = (name) => name.normalize("NFD").replace(/[\p{M}.,'’]/gu, "").toLowerCase().split(/[\s-]+/);

/** Every entity and pair of an article. Those that it was read through have `evidence`. */
function subjectsOf({ entities, aspects }) {
  const subjects = new Map(entities.map((entity) => [entity.name, entity]));
  for (const aspect of aspects) {
    const members = isPair(aspect) && membersOf(aspect.name, subjects);
    subjects.set(aspect.name, { ...subjects.get(aspect.name), ...aspect, members });
  }
  return [...subjects.values()];
}

/** A member's own name may hold an ampersand. */
function membersOf(name, known) {
  const pieces = name.split(PAIRED);
  const cuts = pieces.map((_, at) => [pieces.slice(0, at).join(PAIRED), pieces.slice(at).join(PAIRED)]);
  return cuts.find((cut) => cut.every((member) => known.has(member))) ?? cuts[1];
}

/** "Varga" and "Ilse Varga" are short for "Ilse M. Varga", but not for "Ilse Varga Jr.". */
function isShortFor(one, other) {
  const [short, full] = [wordsOf(one.name), wordsOf(other.name)];
  const opensAlike = short.length === 1 || (short.length === 2 && short[0] === full[0]);
  const areOpposed = one.side && other.side && one.side !== other.side;
  const arePeople = one.kind === "person" && other.kind === "person";
  return arePeople && !areOpposed && opensAlike && short.length < full.length && short.at(-1) === full.at(-1);
}

/** The first article's name for each of the second's that can only mean the same. */
function namesInFirst(first, second) {
  const spelling = ({ name }) => wordsOf(name).join(" ");
  const [firsts, seconds] = [first, second].map((own) => new Map(own.map((one) => [spelling(one), one])));
  const surname = ({ name }) => wordsOf(name).at(-1);
  const families = [first, second].map((own) => {
    const family = new Map(own.map((one) => [surname(one), []]));
    for (const one of own) family.get(surname(one)).push(one);
    return family;
  });
  const alike = (one, column) =>
    (families[column].get(surname(one)) ?? []).filter((own) => isShortFor(one, own) || isShortFor(own, one));
  const names = new Map();
  for (const [key, one] of seconds) {
    const [match, rival] = alike(one, 0);
    if (firsts.has(key)) names.set(one.name, firsts.get(key).name);
    else if (match && !rival && !seconds.has(spelling(match)) && alike(match, 1).length === 1) {
      names.set(one.name, match.name);
    }
  }
  return names;
}

/** A row for each entity or pair, with its cell in each article. Those that both share come first. */
function alignedRows(explanations) {
  const columns = explanations.map(subjectsOf);
  const [first, second = []] = columns.map((own) => own.filter((subject) => !isPair(subject)));
  const renamed = namesInFirst(first, second);
  const rows = new Map();
  columns.forEach((subjects, column) => {
    for (const subject of subjects) {
      const names = (subject.members || [subject.name]).map((name) => (column && renamed.get(name)) || name);
      const key = JSON.stringify(names.sort());
      if (!rows.has(key)) rows.set(key, { ...subject, cells: explanations.map(() => null) });
      const row = rows.get(key);
      row.cells[column] = subject;
      row.side ??= subject.side;
      if (subject.name.length > row.name.length) row.name = subject.name;
    }
  });
  const gaps = ({ cells }) => cells.filter((cell) => !cell).length;
  return [...rows.values()].sort((one, other) => gaps(one) - gaps(other));
}

function readingOf({ probabilities }, colours) {
  if (!probabilities) return [element("div", "note", "not read through them")];
  const [label, share] = Object.entries(probabilities).reduce((best, own) => (own[1] > best[1] ? own : best));
  return [element("div", "", `${label} ${percent(share)}`), bar(probabilities, colours)];
}

/** A pair's tone is how much better its second member comes off. */
function toneOf({ tone, tone_score: score, members }) {
  if (!members) return [element("div", "", `${TREATMENT[tone]} ${signed(score)}`), swing(score, "var(--ink)")];
  return [element("div", "", tone === "neutral" ? "about even" : `${members[Number(score > 0)]} comes off better`)];
}

function subjectCell(subject, row, hasLearnt, colours) {
  if (!subject) return element("td", "note", isPair(row) ? "no row" : "not found");
  const details = [
    counted(subject.mentions, isPair(subject) ? "sentence" : "mention"),
    !hasLearnt && `${subject.tone} wording`,
    !isPair(subject) && subject.name !== row.name && `as “${subject.name}”`,
  ];
  return element(
    "td",
    "",
    ...(hasLearnt ? toneOf(subject) : readingOf(subject, colours)),
    element("div", "details", ...details.filter(Boolean).map((text) => element("span", "", text))),
  );
}

function identity({ kind, side }, colours) {
  const what = kind === "group" || kind === "cause" ? kind : "";
  if (!side) return what && element("div", "details", what);
  return element("div", "details", swatch(colours[side] ?? "var(--muted)", `${what} on the ${side}`.trim()));
}

/** Calls `choose` with a row, or with null when the chosen row is let go,
    and with whether a pointer did it. */
function subjectTable(rows, hasLearnt, colours, choose) {
  const [heading, verb] = hasLearnt ? ["Toward", "is"] : ["Through", "reads as"];
  const isComparison = rows[0].cells.length > 1;
  const columns = isComparison ? ORDINALS.map((name) => (hasLearnt ? name : `${name}\n${verb}`)) : [`The article ${verb}`];
  const [entities, pairs] = [element("tbody"), element("tbody")];
  const table = element("table", "", tableHead(heading, ...columns), entities, pairs);
  for (const row of rows) {
    const button = element("button", "", row.name);
    button.ariaPressed = "false";
    const cells = row.cells.map((cell) => subjectCell(cell, row, hasLearnt, colours));
    const line = element("tr", "", element("th", "", button, hasLearnt && identity(row, colours)), ...cells);
    line.firstChild.scope = "row";
    line.addEventListener("click", (event) => {
      const isChosen = button.ariaPressed === "false";
      for (const own of table.querySelectorAll("button")) own.ariaPressed = String(isChosen && own === button);
      choose(isChosen ? row : null, event.detail > 0);
    });
    const body = isPair(row) ? pairs : entities;
    line.hidden = body.childElementCount >= MOST_NAMES;
    body.append(line);
  }
  return table;
}

function showMore(table) {
  const hidden = [...table.querySelectorAll("tr[hidden]")];
  if (!hidden.length) return null;
  const button = element("button", "link", `Show ${hidden.length} more`);
  button.addEventListener("click", () => {
    for (const line of hidden) line.hidden = false;
    hidden[0].querySelector("button").focus();
    button.parentNode.remove();
  });
  return element("p", "", button);
}

/** The label that a feature raises most, and its lead over the one that it lowers most. */
function push({ contributions }) {
  const ranked = Object.entries(contributions).sort((one, other) => other[1] - one[1]);
  return { label: ranked[0][0], lead: ranked[0][1] - ranked.at(-1)[1] };
}

function featureCell(feature, greatest, colours) {
  const { label, lead } = push(feature);
  const fill = styled(element("span"), { colour: colours[label], share: lead / (greatest || 1) });
  const value = feature.value?.toLocaleString("en", { maximumFractionDigits: 3 });
  return element(
    "td",
    "",
    element("div", "", lead < 0.005 ? "no label" : `${label} +${lead.toFixed(2)}`),
    element("div", "bar", fill),
    value && element("div", "details", `value ${value}`),
  );
}

function featureTable(explanations, colours) {
  const greatest = Math.max(...explanations.flatMap((one) => one.features).map((one) => push(one).lead));
  const columns = explanations.length > 1 ? ORDINALS.map((name) => `${name}\npoints to`) : ["Points to"];
  const rows = explanations[0].features.map(({ name }) => {
    const own = explanations.map(({ features }) => features.find((one) => one.name === name));
    const row = element("tr", "", element("th", "", name), ...own.map((one) => featureCell(one, greatest, colours)));
    row.firstChild.scope = "row";
    return row;
  });
  return element("table", "features", tableHead("Feature", ...columns), element("tbody", "", ...rows));
}

function asideParts(explanations, colours, choose) {
  const note = (text) => element("p", "note", text);
  const hasLearnt = explanations.some(isLearnt);
  const figure = hasLearnt ? "how likely it is to be slanted" : "its share of the evidence";
  const shading = `A shaded sentence has the colour of the label it points to, and its weightiest words underlined. The figure is ${figure}`;
  if (explanations[0].features.length) {
    return [
      element("h3", "", "By which features"),
      note("What each adds to a label’s log odds, against an average training article."),
      featureTable(explanations, colours),
      note(`${shading}.`),
    ];
  }
  const rows = alignedRows(explanations).filter(({ cells }) => hasLearnt || cells.some((cell) => cell?.evidence));
  if (!rows.length) {
    return [
      element("h3", "", "How to read this"),
      note(`${shading}.`),
      note("The model read the text as a whole, and not through any person or organisation."),
    ];
  }
  const table = subjectTable(rows, hasLearnt, colours, choose);
  if (hasLearnt) {
    return [
      element("h3", "", "How each is treated"),
      note("Tone runs from −1 to +1. A row describes the article, not the person. Choose one to light up its sentences."),
      table,
      showMore(table),
      note("A side comes from a table of names and groups, or from what the article says."),
      note(`${shading}, or its tone toward the chosen name.`),
    ];
  }
  return [
    element("h3", "", "Through whom"),
    note("A row describes the article, not the person. It rests mostly on the sentences that name it, so it can differ from the verdict. Choose one to light up its sentences."),
    table,
    showMore(table),
    note("The wording around a name, quotations included, is rated by a word list. It is a weak signal, and not the author’s opinion."),
    note(`${shading}: the whole article’s, or the chosen row’s.`),
  ];
}
