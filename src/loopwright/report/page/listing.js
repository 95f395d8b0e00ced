// Numbered lines of code. Only the chunks in sight are drawn; the rest is plain text, which the browser can search.

const CHUNK = 100;
const UNSEEN = /(⟨(?:U\+)?[0-9A-F]{2,4}⟩)/;

const plainText = (line) => (typeof line === "string" ? line : line.map((run) => run.slice(1)).join(""));

/** The line's runs as elements, with the columns in each of `underlined`, a [from, to], marked. */
function colouredLine(line, underlined = []) {
  const parts = [];
  let column = 0;
  for (const run of typeof line === "string" ? [`_${line}`] : line) {
    const [start, end] = [column, (column += run.length - 1)];
    const cuts = [...new Set([start, ...underlined.flat().filter((at) => start < at && at < end), end])];
    cuts.sort((a, b) => a - b);
    for (let n = 1; n < cuts.length; n++) {
      const text = run.slice(1 + cuts[n - 1] - start, 1 + cuts[n] - start);
      const pieces = text.split(UNSEEN).map((piece, odd) => (odd % 2 ? make("span.unseen", piece) : piece));
      const isMarked = underlined.some(([from, to]) => from <= cuts[n - 1] && cuts[n] <= to);
      parts.push(make(`${isMarked ? "mark" : "span"}.code-${run[0]}`, pieces));
    }
  }
  return parts;
}

class Listing {
  #element;
  #lines;
  #decorate;
  #inSight = new Set();
  #drawn = new Set();
  #observer;

  constructor(element) {
    this.#element = element;
    this.#observer = new IntersectionObserver((entries) => entries.forEach((each) => this.#notice(each)), {
      root: element,
      rootMargin: "400px",
    });
  }

  /** `decorate(number)` may give a line `classes`, `attributes`, `bars`, `underlined` and `chips`. */
  show(lines, decorate = () => ({})) {
    this.#decorate = decorate;
    if (lines !== this.#lines) this.#layOut(lines);
    this.redraw();
  }

  redraw() {
    this.#drawn.clear();
    this.#inSight.forEach((chunk) => this.#draw(chunk));
  }

  /** Scrolls only if the lines are not in sight. */
  reveal(first, last = first) {
    const [pane, height] = [this.#element, this.#lineHeight];
    const [top, bottom] = [(first - 1) * height, (last + 1) * height];
    if (top >= pane.scrollTop && bottom <= pane.scrollTop + pane.clientHeight) return;
    pane.scrollTo(0, top - Math.max(height, (pane.clientHeight - (bottom - top)) / 3));
  }

  startAt(line) {
    this.#element.scrollTo(0, (line - 1) * this.#lineHeight);
  }

  get #lineHeight() {
    return parseFloat(getComputedStyle(this.#element).lineHeight);
  }

  #layOut(lines) {
    this.#lines = lines;
    this.#observer.disconnect();
    this.#inSight.clear();
    const texts = lines.map(plainText);
    const widest = texts.reduce((most, text) => Math.max(most, text.replaceAll("\t", "    ").length), 0);
    const sheet = make("div.sheet", { "--columns": widest, "--digits": String(lines.length).length });
    for (let first = 0; first < lines.length; first += CHUNK) {
      const own = texts.slice(first, first + CHUNK);
      const chunk = make("div.chunk", { "--lines": own.length, "data-first": first }, make("pre", own.join("\n")));
      sheet.append(chunk);
      this.#observer.observe(chunk);
    }
    this.#element.replaceChildren(sheet);
  }

  #notice({ target, isIntersecting }) {
    if (!isIntersecting || !target.isConnected) return void this.#inSight.delete(target);
    this.#inSight.add(target);
    if (!this.#drawn.has(target)) this.#draw(target);
  }

  #draw(chunk) {
    const first = Number(chunk.dataset.first);
    this.#drawn.add(chunk);
    chunk.replaceChildren(...this.#lines.slice(first, first + CHUNK).map((line, n) => this.#row(line, first + n + 1)));
  }

  #row(line, number) {
    const { classes = [], attributes, bars, underlined, chips } = this.#decorate(number);
    return make(
      ["div.line", ...classes].join("."),
      { "data-line": number, ...attributes },
      make("span.gutter", { "data-number": number, "aria-hidden": "true" }, make("span.bars", bars)),
      make("span.text", colouredLine(line, underlined)),
      chips?.length > 0 && make("span.chips", chips),
    );
  }
}
