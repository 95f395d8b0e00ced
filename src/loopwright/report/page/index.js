// The list of loops. It is one stop for the Tab key; the arrow keys move inside it.

class Index {
  #page;
  #entries = new Map();

  constructor(page) {
    this.#page = page;
    byId("search").addEventListener("input", () => this.draw());
    byId("status").addEventListener("input", () => this.draw());
    byId("index").addEventListener("keydown", (event) => this.#onKey(event));
  }

  draw() {
    const { files, loops } = this.#page.picture;
    const [wanted, status] = [byId("search").value.toLowerCase().split(/\s+/), byId("status").value];
    const shown = loops.filter((loop) => {
      const words = [files[loop.span.file].name, loop.function, loop.code, ...loop.algorithms].join(" ").toLowerCase();
      return (!status || loop.optimised === (status === "optimised")) && wanted.every((word) => words.includes(word));
    });
    this.#entries.clear();
    const overview = this.#entry(null, make("span.name", "Overview"));
    const groups = [...groupBy(shown, (loop) => loop.span.file)].map(([file, own]) =>
      make(
        "section",
        { "--entries": own.length },
        make("h2", { title: files[file].name }, make("bdi", files[file].name)),
        own.sort((a, b) => a.span.line - b.span.line).map((loop) => this.#loopEntry(loop)),
      ),
    );
    fill(byId("index"), overview, groups, loops.length > 0 && !shown.length && make("p.quiet", "No loop matches."));
    this.markChosen();
  }

  markChosen() {
    for (const each of byId("index").querySelectorAll('[tabindex="0"]')) {
      each.tabIndex = -1;
      each.removeAttribute("aria-current");
    }
    const entry = this.#entries.get(this.#page.chosen);
    (entry ?? this.#entries.get(null)).tabIndex = 0;
    entry?.setAttribute("aria-current", "true");
    if (entry && getComputedStyle(document.body).overflow === "hidden") entry.scrollIntoView({ block: "nearest" });
  }

  filter(text) {
    byId("search").value = text;
    byId("status").value = "";
    this.draw();
  }

  /** Chooses the loop that is so many entries further on, as far as there are any. */
  step(count, withFocus) {
    const loops = [...this.#entries.keys()];
    const at = Math.max(0, loops.indexOf(this.#page.chosen));
    const next = loops[Math.max(0, Math.min(loops.length - 1, at + count))];
    this.#page.choose(next);
    if (withFocus) this.#entries.get(next).focus();
  }

  #onKey(event) {
    const count = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity }[event.key];
    if (!count) return;
    event.preventDefault();
    this.step(count, true);
  }

  #loopEntry(loop) {
    const concepts = [...new Set(loop.hierarchy.map((each) => each.name))];
    return this.#entry(
      loop,
      statusIcon(loop),
      make("span.name", { title: loop.function }, loop.function),
      make("span.quiet", `:${loop.span.line}`),
      make("span.what", loop.optimised ? concepts.join(", ") || "loops" : loop.code),
      loop.ownShare > 0 && make("span.share", percentage(loop.ownShare)),
    );
  }

  #entry(loop, ...contents) {
    const attributes = { tabindex: -1, "data-key": loop?.id ?? "overview", onclick: () => this.#page.choose(loop) };
    this.#entries.set(loop, make("button.entry", attributes, contents));
    return this.#entries.get(loop);
  }
}
