// Draws one explanation, or two side by side. An article's text only ever becomes text nodes.

const ORDINALS = ["First article", "Second article"];
const STRONGEST_SENTENCES = 5;
const CLOSE_CALL = 0.1; // The lead of the likeliest label over the next.
const MUCH_UNREAD = 0.2; // As in the terminal.
const LONGEST_HEADLINE = 160;
const [WORD, MENTION] = [1, 2];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function styled(node, properties) {
  for (const [name, value] of Object.entries(properties)) node.style.setProperty(`--${name}`, value);
  return node;
}

function percent(share) {
  if (share < 0.005) return "<1%";
  return share > 0.995 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const isPair = (aspect) => aspect.kind === "relation";
const swatch = (colour, text) => styled(element("span", "swatch", text), { colour });

function bar(probabilities, colours) {
  const shares = Object.entries(probabilities);
  const node = element("div", "bar");
  for (const [label, share] of shares) {
    node.append(styled(element("span"), { colour: colours[label], share }));
  }
  node.title = shares.map(([label, share]) => `${label} ${percent(share)}`).join(", ");
  node.role = "img";
  return node;
}

function verdict({ label, probabilities, unread }, name, colours) {
  const shares = Object.entries(probabilities).map(([own, share]) =>
    swatch(colours[own], `${own} ${percent(share)}`),
  );
  const [best, second] = Object.values(probabilities).sort((one, other) => other - one);
  // In quotes, or "reads as right" would sound like a fact check.
  const named = styled(element("strong", "", `“${label}”`), { colour: colours[label] });
  return element(
    "section",
    "verdict",
    element("p", "kicker", name),
    element("h2", "", "Reads as ", named, " ", best - second < CLOSE_CALL && element("small", "", "a close call")),
    bar(probabilities, colours),
    element("p", "legend", ...shares),
    element("p", "note", "A model’s estimate from the writing alone. It is not a fact check."),
    unread >= MUCH_UNREAD &&
      element("p", "warning", `${percent(unread)} of the words were left out as boilerplate or repeats, and not read.`),
  );
}

/** One article's text, with the sentences behind the verdict or behind one aspect lit. */
class Reader {
  constructor(explanation, name, colours) {
    Object.assign(this, { explanation, colours });
    // Offsets count code points; a string's own indices would count an emoji twice.
    this.characters = Array.from(explanation.text);
    // Where blank lines part the paragraphs, a single line break is only wrapping.
    this.paragraphBreak = /\n\s*\n/.test(explanation.text) ? /\n\s*\n/ : /\n/;
    this.caption = element("span");
    this.caption.role = "status";
    this.next = element("button", "link", "Next ↓");
    this.next.ariaLabel = "Go to the next shaded sentence";
    this.next.addEventListener("click", () => this.goToNext());
    this.prose = element("div", "prose");
    this.unread = element("p", "note", "Text in grey italics was left out as boilerplate, and not read.");
    const { title, title_weight: titleWeight } = explanation;
    this.node = element(
      "section",
      "reader",
      element("div", "caption", element("p", "", name && element("b", "", `${name}. `), this.caption), this.next),
      this.unread,
      title && element("h3", "headline", title),
      title && element("p", "note", `The headline holds ${percent(titleWeight)} of all the evidence.`),
      this.prose,
    );
  }

  /** `name` is an aspect's, or null for the whole article. */
  show(name) {
    const { aspects, sentences } = this.explanation;
    const aspect = aspects.find((own) => own.name === name);
    const evidence = name === null ? this.strongest() : (aspect?.evidence ?? []);
    const marks = new Uint8Array(this.characters.length);
    for (const { start, end } of evidence.flatMap((one) => one.words)) marks.fill(WORD, start, end);
    for (const { start, end } of aspect?.spans ?? []) marks.fill(MENTION, start, end);
    const lit = new Map(evidence.map((one) => [one.sentence, one.weight]));

    this.prose.replaceChildren(element("p"));
    let position = 0;
    sentences.forEach((sentence, index) => {
      this.addGap(position, sentence.start);
      const node = lit.has(index)
        ? this.litSentence(sentence, marks, lit.get(index), evidence[0].weight)
        : element("span", "", sentence.text);
      this.prose.lastChild.append(node);
      position = sentence.end;
    });
    this.addGap(position, this.characters.length);
    this.prose.firstChild.classList.toggle("headline", this.startsWithHeadline());

    this.caption.textContent = captionFor(name, aspect, evidence.length);
    this.unread.hidden = !this.prose.querySelector(".unread");
    this.next.hidden = !evidence.length;
    this.visits = 0;
  }

  strongest() {
    return this.explanation.sentences
      .map(({ weight, words }, sentence) => ({ sentence, weight, words }))
      .filter(({ weight }) => weight > 0)
      .sort((one, other) => other.weight - one.weight)
      .slice(0, STRONGEST_SENTENCES);
  }

  slice(start, end) {
    return this.characters.slice(start, end).join("");
  }

  addGap(start, end) {
    this.slice(start, end).split(this.paragraphBreak).forEach((piece, index) => {
      if (index) this.prose.append(element("p"));
      this.prose.lastChild.append(piece.trim() ? element("span", "unread", piece) : piece);
    });
  }

  litSentence({ start, end, favours }, marks, weight, greatest) {
    const node = element("mark");
    for (let from = start, to = start + 1; to <= end; to++) {
      if (to < end && marks[to] === marks[from]) continue;
      const text = this.slice(from, to);
      node.append(marks[from] ? element(marks[from] === WORD ? "u" : "b", "", text) : text);
      from = to;
    }
    node.dataset.share = percent(weight);
    node.title = `Points to ${favours}`;
    return styled(node, { colour: this.colours[favours], strength: weight / greatest });
  }

  startsWithHeadline() {
    const line = this.prose.firstChild.textContent.trim();
    const couldBe = !this.explanation.title && this.prose.children.length > 1;
    return couldBe && line.length <= LONGEST_HEADLINE && !/[.:]["”’']?$/.test(line);
  }

  goToNext() {
    const lit = this.prose.querySelectorAll("mark");
    const target = lit[this.visits++ % lit.length];
    lit.forEach((node) => node.classList.toggle("current", node === target));
    target.scrollIntoView({ block: "center" });
  }
}

function captionFor(name, aspect, count) {
  const sentences = counted(count, "sentence");
  if (name === null) return `The ${sentences} with most weight in the verdict`;
  if (!aspect) return `This article is not read through ${name}`;
  return count ? `${sentences} naming ${name}` : `No sentence below the headline names ${name}`;
}

/** A row for each name, with its aspect in each article. Those that both share come first. */
function alignedRows(explanations) {
  const rows = new Map();
  explanations.forEach(({ aspects }, column) => {
    for (const aspect of aspects) {
      const { name } = aspect;
      if (!rows.has(name)) rows.set(name, { name, cells: explanations.map(() => null) });
      rows.get(name).cells[column] = aspect;
    }
  });
  const gaps = ({ cells }) => cells.filter((cell) => !cell).length;
  return [...rows.values()].sort((one, other) => gaps(one) - gaps(other));
}

const tableHead = (...texts) => element("thead", "", element("tr", "", ...texts.map((text) => element("th", "", text))));

function aspectCell(aspect, colours) {
  if (!aspect) return element("td", "note", "no row");
  const shares = Object.entries(aspect.probabilities);
  const [label, share] = shares.reduce((best, own) => (own[1] > best[1] ? own : best));
  const count = counted(aspect.mentions, isPair(aspect) ? "sentence" : "mention");
  return element(
    "td",
    "",
    element("div", "", `${label} ${percent(share)}`),
    bar(aspect.probabilities, colours),
    element("div", "details", element("span", "", count), element("span", "", `${aspect.tone} wording`)),
  );
}

/** Calls `choose` with a row's name, or with null when the chosen row is let go,
    and with whether a pointer did it. */
function aspectTable(explanations, colours, choose) {
  const rows = alignedRows(explanations);
  const columns = explanations.length > 1 ? ORDINALS.map((name) => `${name}\nreads as`) : ["The article reads as"];
  const [entities, pairs] = [element("tbody"), element("tbody")];
  const table = element("table", "", tableHead("Through", ...columns), entities, pairs);
  for (const { name, cells } of rows) {
    const button = element("button", "", name);
    button.ariaPressed = "false";
    const row = element("tr", "", element("th", "", button), ...cells.map((cell) => aspectCell(cell, colours)));
    row.firstChild.scope = "row";
    row.addEventListener("click", (event) => {
      const isChosen = button.ariaPressed === "false";
      for (const own of table.querySelectorAll("button")) own.ariaPressed = String(isChosen && own === button);
      choose(isChosen ? name : null, event.detail > 0);
    });
    (isPair(cells.find(Boolean)) ? pairs : entities).append(row);
  }
  return table;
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

/** What stands beside the text: the features, or the names, or only how to read the shading. */
function asideParts(explanations, colours, choose) {
  const note = (text) => element("p", "note", text);
  const shading = "A shaded sentence has the colour of the label it points to, and its weightiest words underlined. The figure is its share of the evidence";
  if (explanations[0].features.length) {
    return [
      element("h3", "", "By which features"),
      note("What each adds to a label’s log odds, against an average training article."),
      featureTable(explanations, colours),
      note(`${shading}.`),
    ];
  }
  if (!explanations.some(({ aspects }) => aspects.length)) {
    return [
      element("h3", "", "How to read this"),
      note(`${shading}.`),
      note("The model read the text as a whole, and not through any person or organisation."),
    ];
  }
  return [
    element("h3", "", "Through whom"),
    note("A row describes the article, not the person. It rests mostly on the sentences that name it, so it can differ from the verdict. Choose one to light up its sentences."),
    aspectTable(explanations, colours, choose),
    note("The wording around a name, quotations included, is rated by a word list. It is a weak signal, and not the author’s opinion."),
    note(`${shading}: the whole article’s, or the chosen row’s.`),
  ];
}

function explanationView(explanations, colours) {
  const isComparison = explanations.length > 1;
  const names = explanations.map((_, index) => (isComparison ? ORDINALS[index] : ""));
  const readers = explanations.map((one, index) => new Reader(one, names[index], colours));
  const choose = (name, byPointer) => {
    for (const reader of readers) reader.show(name);
    // On a phone the text is below the table, where the change would go unseen.
    const isBelow = name && readers[0].node.offsetTop > aside.offsetTop + aside.offsetHeight;
    if (isBelow && byPointer) readers[0].node.scrollIntoView({ behavior: "smooth" });
  };
  choose(null);
  const verdicts = explanations.map((one, index) =>
    verdict(one, [names[index], one.id].filter(Boolean).join(" · ") || "Verdict", colours),
  );
  const aside = element("aside", "", ...asideParts(explanations, colours, choose));
  const className = isComparison ? "explanation comparison" : "explanation";
  return element("div", className, ...verdicts, aside, ...readers.map((reader) => reader.node));
}
