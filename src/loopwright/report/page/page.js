// Holds the picture and the chosen loop, and keeps the panes in step.

class Page {
  picture;
  /** Null stands for the overview. */
  chosen = null;
  /** More contents for the details of a loop, or for the overview. */
  extension = { controls: () => null, figures: () => null };
  index = new Index(this);
  details = new Details(this);
  #source = new Listing(byId("source"));
  #generated = new Listing(byId("generated"));
  #file;
  #marks;
  #pointed = [];

  constructor(picture) {
    byId("source").addEventListener("click", (event) => this.#onClick(event));
    byId("fold").addEventListener("click", () => this.#fold());
    addEventListener("keydown", (event) => this.#onKey(event));
    addEventListener("hashchange", () => this.choose(this.#addressed() ?? null));
    this.show(picture);
    const isTimed = picture.trial || picture.loops.some((loop) => loop.seconds > 0);
    this.choose(this.#addressed() ?? (isTimed || picture.warnings.length ? null : (picture.loops[0] ?? null)));
  }

  /** Takes a new picture, and keeps the user's place in it. */
  show(picture) {
    const [name, { scrollTop, scrollLeft }] = [this.picture?.files[this.#file]?.name, byId("source")];
    const earlierCode = this.picture?.kernels[this.chosen?.generated];
    this.picture = picture;
    this.chosen = picture.loops.find((loop) => loop.id === this.chosen?.id) ?? null;
    document.title = `${picture.title} · Loopwright`;
    byId("title").textContent = picture.title;
    byId("tally").textContent = picture.tally;
    this.#file = undefined;
    this.#open(
      Math.max(
        0,
        picture.files.findIndex((file) => file.name === name),
      ),
    );
    byId("source").scrollTo(scrollLeft, scrollTop);
    this.index.draw();
    this.#drawChosen(earlierCode);
  }

  choose(loop, scrolls = true) {
    this.chosen = loop;
    this.#pointed = [];
    this.index.markChosen();
    this.#drawChosen();
    byId("details").scrollTo(0, 0);
    if (loop && scrolls) {
      this.#open(loop.span.file);
      this.#source.reveal(loop.span.line, loop.span.lastLine);
    }
    history.replaceState(null, "", `#${loop ? encodeURIComponent(loop.id) : ""}`);
  }

  /** Goes to lines of one file. */
  visit(places) {
    this.#open(places[0].file);
    this.#source.reveal(places[0].line, places.at(-1).line);
    this.point(places);
    byId("source").scrollIntoView({ block: "nearest" });
  }

  point(places) {
    this.#pointed = places;
    this.#source.redraw();
  }

  #addressed() {
    return this.picture.loops.find((loop) => `#${encodeURIComponent(loop.id)}` === location.hash);
  }

  #open(file) {
    if (file === this.#file) return;
    const { name, lines } = this.picture.files[file];
    [this.#file, this.#marks] = [file, new Marks(this.picture, file)];
    byId("source-name").textContent = name;
    this.#source.show(lines, (line) => this.#marks.decoration(line, this.chosen, this.#pointed));
  }

  #drawChosen(earlierCode) {
    const code = this.picture.kernels[this.chosen?.generated];
    byId("generated-pane").hidden = !code;
    if (code) this.#showKernel(code, earlierCode ?? code);
    this.#source.redraw();
    this.details.draw();
  }

  /** Marks the lines that a choice has brought, and opens at the function that holds the outermost loops. */
  #showKernel(code, earlierCode) {
    const gist = (line) =>
      plainText(line)
        .replace(/_[0-9a-f]{12}/g, "")
        .trim();
    const earlier = new Set(earlierCode.map(gist));
    const isNew = code.map((line) => !earlier.has(gist(line)));
    const count = isNew.filter(Boolean).length;
    const news = count ? `, ${count} of them new (+)` : "";
    byId("generated-name").textContent = `kernel ${this.chosen.kernel}, ${counted(code.length, "line")}${news}`;
    this.#generated.show(code, (line) => (isNew[line - 1] ? { classes: ["new"], bars: "+" } : {}));
    this.#generated.startAt(
      1 +
        Math.max(
          0,
          code.findIndex((line) => /^static .*_loops\(/.test(plainText(line))),
        ),
    );
  }

  #fold() {
    byId("generated").hidden = !byId("generated").hidden;
    byId("fold").setAttribute("aria-expanded", !byId("generated").hidden);
  }

  #onClick({ target }) {
    const row = getSelection().isCollapsed && target.closest(".line");
    const loop = row && this.#marks.loopAt(Number(row.dataset.line), this.chosen);
    if (loop && loop !== this.chosen) this.choose(loop, false);
  }

  #onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select, [type=search]")) return;
    if (event.key === "/") byId("search").focus();
    else if (event.key === "j" || event.key === "k") this.index.step(event.key === "j" ? 1 : -1, false);
    else return;
    event.preventDefault();
  }
}

const page = new Page(JSON.parse(byId("picture").textContent));
