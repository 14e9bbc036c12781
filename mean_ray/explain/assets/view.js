// Draws one explanation, or two side by side. An article's text only ever becomes text nodes.

const ORDINALS = ["First article", "Second article"];
const STRONGEST_SENTENCES = 5;
const CLOSE_CALL = 0.1; // The lead of the likeliest label over the next.
const [MUCH_UNREAD, MOST_PARTS, LEAST_PART] = [0.2, 8, 0.01]; // As in the terminal.
const SPECTRUM = ["left", "center", "centre", "right"];
const LONGEST_HEADLINE = 160;
const [WORD, MENTION, UNREAD] = [1, 2, 3];
const MARKUP = { [WORD]: ["u", ""], [MENTION]: ["b", ""], [UNREAD]: ["span", "unread"] };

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
// A model that has learnt bias has learnt tone too.
const isLearnt = ({ parts, sentences }) => Boolean(parts) || sentences.some((one) => "bias" in one);
const swatch = (colour, text) => styled(element("span", "swatch", text), { colour });

function signed(value) {
  const size = Math.abs(value).toFixed(2);
  return Number(size) ? `${value > 0 ? "+" : "−"}${size}` : size;
}

/** Each label with its share: from left to right, if that is what the labels are. */
function inOrder(probabilities) {
  const shares = Object.entries(probabilities);
  const place = ([label]) => SPECTRUM.indexOf(label.toLowerCase());
  return shares.some((own) => place(own) < 0) ? shares : shares.sort((one, other) => place(one) - place(other));
}

/** A bar from the middle, for a value from -1 to 1. */
function swing(value, colour) {
  return styled(element("div", "swing", element("span")), { colour, from: Math.min(value, 0), size: Math.abs(value) });
}

const sideward = (value, colours) => swing(value, colours[value > 0 ? "right" : "left"]);

function scale({ score, hyperpartisan }, colours) {
  const marker = styled(element("b", "", `score ${signed(score)}`), { score });
  const ends = element("div", "details", ...["−1 left", "0", "right +1"].map((text) => element("span", "", text)));
  const strength = hyperpartisan !== undefined && `${percent(hyperpartisan)} likely to be hyperpartisan`;
  return element("div", "scale", marker, sideward(score, colours), ends, strength && element("p", "", strength));
}

// A part's text ends with its value, which has a column of its own here.
const AMOUNT = /: [^:]*$/;

function partsTable({ parts, score }, colours) {
  const large = parts.slice(0, MOST_PARTS).filter(({ value }) => Math.abs(value) >= LEAST_PART);
  const rows = parts.length === large.length + 1 ? [...parts] : large;
  const rest = parts.slice(rows.length);
  if (rest.length) rows.push({ text: `${rest.length} smaller parts`, value: rest.reduce((sum, own) => sum + own.value, 0) });
  const greatest = Math.max(1, ...rows.map(({ value }) => Math.abs(value)));
  const line = ({ text, value }) => {
    const cells = [element("td", "", sideward(value / greatest, colours)), element("td", "number", signed(value))];
    return element("tr", "", Object.assign(element("th", "", text.replace(AMOUNT, "")), { scope: "row" }), ...cells);
  };
  return element(
    "table",
    "parts",
    element("caption", "", element("h3", "", "How the score adds up")),
    element("tbody", "", ...rows.map(line)),
    element("tfoot", "", line({ text: "In all", value: score })),
  );
}

function bar(probabilities, colours) {
  const shares = inOrder(probabilities);
  const node = element("div", "bar");
  for (const [label, share] of shares) {
    node.append(styled(element("span"), { colour: colours[label], share }));
  }
  node.title = shares.map(([label, share]) => `${label} ${percent(share)}`).join(", ");
  node.role = "img";
  return node;
}

function verdict(explanation, name, colours) {
  const { label, probabilities, unread } = explanation;
  const basis = isLearnt(explanation) ? "and who is on which side" : "alone";
  const shares = inOrder(probabilities).map(([own, share]) =>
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
    "score" in explanation && scale(explanation, colours),
    element("p", "note", `A model’s estimate from the writing ${basis}. It is not a fact check.`),
    unread >= MUCH_UNREAD &&
      element("p", "warning", `${percent(unread)} of the words were left out as boilerplate or repeats, and not read.`),
    explanation.parts && partsTable(explanation, colours),
  );
}

/** One article's text, with the sentences behind the verdict or behind one aspect lit. */
class Reader {
  constructor(explanation, name, colours) {
    Object.assign(this, { explanation, colours, hasLearnt: isLearnt(explanation) });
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
      title && element("p", "note", `The headline holds ${percent(titleWeight)} of all the ${this.hasLearnt ? "slant" : "evidence"}.`),
      this.prose,
    );
  }

  /** `subject` is what this article has for the row called `name`. Without a name, the whole article. */
  show(name, subject) {
    const { sentences } = this.explanation;
    const evidence = name ? this.evidenceFor(subject) : this.strongest();
    const marks = new Uint8Array(this.characters.length);
    for (const { start, end } of evidence.flatMap((one) => one.words)) marks.fill(WORD, start, end);
    for (const { start, end } of subject?.spans ?? []) marks.fill(MENTION, start, end);
    for (const { start, end } of sentences.flatMap((one) => one.unread ?? [])) marks.fill(UNREAD, start, end);
    const lit = new Map(evidence.map((one) => [one.sentence, one]));

    this.prose.replaceChildren(element("p"));
    let position = 0;
    sentences.forEach((sentence, index) => {
      this.addGap(position, sentence.start);
      const node = lit.has(index) ? this.shading(sentence, lit.get(index)) : element("span");
      this.prose.lastChild.append(this.filled(node, sentence, marks));
      position = sentence.end;
    });
    this.addGap(position, this.characters.length);
    this.prose.firstChild.classList.toggle("headline", this.startsWithHeadline());

    this.caption.textContent = captionFor(name, subject, evidence.length, this.hasLearnt);
    this.unread.hidden = !this.prose.querySelector(".unread");
    this.next.hidden = !evidence.length;
    this.visits = 0;
  }

  /** Each piece of evidence has a `figure` to show, and a `strength` of shading from 0 to 1. */
  strongest() {
    const ranked = this.explanation.sentences
      .map((one, sentence) => ({ ...one, sentence }))
      .filter(({ weight }) => weight > 0)
      .sort((one, other) => other.weight - one.weight)
      .slice(0, STRONGEST_SENTENCES);
    if (!this.hasLearnt) return byWeight(ranked);
    return ranked.map((one) => ({ ...one, figure: percent(one.bias), strength: one.bias }));
  }

  evidenceFor(subject) {
    if (!subject) return [];
    if (!subject.evidence) {
      const names = ({ start, end }) => subject.spans.some((span) => start <= span.start && span.start < end);
      return this.explanation.sentences.flatMap((one, sentence) =>
        names(one) ? [{ sentence, words: [], figure: "", strength: 0.3 }] : [],
      );
    }
    if (!this.hasLearnt) return byWeight(subject.evidence);
    return subject.evidence.map((one) => {
      const figure = isPair(subject) ? "" : signed(one.tone_score);
      return { ...one, figure, strength: Math.abs(one.tone_score) };
    });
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

  shading({ favours }, { figure, strength }) {
    const node = element("mark");
    node.dataset.figure = figure;
    node.title = `Points to ${favours}`;
    return styled(node, { colour: this.colours[favours], strength });
  }

  filled(node, { start, end }, marks) {
    for (let from = start, to = start + 1; to <= end; to++) {
      if (to < end && marks[to] === marks[from]) continue;
      const text = this.slice(from, to);
      node.append(marks[from] ? element(...MARKUP[marks[from]], text) : text);
      from = to;
    }
    return node;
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

const byWeight = (ranked) =>
  ranked.map((one) => ({ ...one, figure: percent(one.weight), strength: one.weight / ranked[0].weight }));

function captionFor(name, subject, count, hasLearnt) {
  const sentences = counted(count, "sentence");
  if (!name) return `The ${sentences} ${hasLearnt ? "most likely to be slanted" : "with most weight in the verdict"}`;
  if (!subject) return `This article is not ${hasLearnt ? "about" : "read through"} ${name}`;
  if (!count) return `No sentence below the headline names ${name}`;
  return `${sentences} ${hasLearnt ? "about" : "naming"} ${name}`;
}

function explanationView(explanations, colours) {
  const isComparison = explanations.length > 1;
  const names = explanations.map((_, index) => (isComparison ? ORDINALS[index] : ""));
  const readers = explanations.map((one, index) => new Reader(one, names[index], colours));
  const choose = (row, byPointer) => {
    readers.forEach((reader, index) => reader.show(row?.name, row?.cells[index]));
    // On a phone the text is below the table, where the change would go unseen.
    const isBelow = row && readers[0].node.offsetTop > aside.offsetTop + aside.offsetHeight;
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
