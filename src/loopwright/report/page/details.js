// The pane beside the source: all that is known of the chosen loop, or an overview.

const FREEDOMS = {
  free: ["free", "Its iterations may run in any order, or at once."],
  reduction: ["reduction", "Its iterations share only what they accumulate."],
  ordered: ["ordered", "An iteration needs an earlier one."],
  uncounted: ["depends on data", "Its trips depend on data, so it counts as one statement of the loop around it."],
};
const LONGEST_EXCERPT = 30;

class Details {
  #page;

  constructor(page) {
    this.#page = page;
  }

  draw() {
    fill(byId("details"), this.#page.chosen ? this.#account(this.#page.chosen) : this.#overview());
  }

  #overview() {
    const { loops, trial, routes, warnings, tally } = this.#page.picture;
    const choose = (loop) => this.#page.choose(loop);
    const concepts = loops.flatMap((loop) => [...new Set(loop.hierarchy.map((each) => each.name))]);
    const refusals = loops.filter((loop) => !loop.optimised).map((loop) => loop.code);
    return [
      make("header", make("h2", "Overview"), make("p.quiet", tally)),
      warnings.map((warning) => make("p.notice", warning)),
      this.#page.extension.controls(null),
      this.#page.extension.figures(null),
      trial && [trialChart(trial), kernelChart(trial, loops, choose)],
      routesChart(routes),
      profileChart(trial ? "The costliest loops left alone" : "Where the time goes", loops, choose),
      this.#census("Recognised", concepts, conceptChip),
      this.#census("Left alone", refusals, refusalChip),
      section(
        "Keys",
        make(
          "p.quiet",
          make("kbd", "j"),
          " and ",
          make("kbd", "k"),
          " step through the loops, and ",
          make("kbd", "/"),
          " filters them.",
        ),
      ),
    ];
  }

  #census(heading, names, chip) {
    const groups = [...groupBy(names, String)].sort((a, b) => b[1].length - a[1].length);
    const row = ([name, all]) =>
      make(
        "button.row",
        { onclick: () => this.#page.index.filter(name) },
        chip(name),
        make("span.quiet", counted(all.length, "loop")),
      );
    return groups.length > 0 && section(heading, groups.map(row));
  }

  #heading(loop) {
    return make(
      "header",
      make("h2", make("span.function", loop.function), " ", this.#link([loop.span], `line ${loop.span.line}`)),
      make(
        "p.status",
        statusIcon(loop),
        loop.optimised ? "Optimised" : "Left as it is",
        !loop.optimised && refusalChip(loop.code),
      ),
    );
  }

  #refusal(loop) {
    return (
      loop.reason &&
      make(
        "div.notice.refusal",
        make("p", sentence(loop.reason)),
        loop.culprit && this.#excerpt(loop.culprit),
        loop.hint && make("p", make("strong", "Hint: "), `${loop.hint}.`),
      )
    );
  }

  #excerpt(span) {
    const text = plainText(this.#page.picture.files[span.file].lines[span.line - 1] ?? "");
    const end = Math.min(span.line === span.lastLine ? span.endColumn : text.length, span.column + 4 * LONGEST_EXCERPT);
    const [before, after] = [text.slice(0, span.column).trimStart(), text.slice(end)];
    return make(
      "p.excerpt",
      this.#link([span]),
      make(
        "code",
        before.length > LONGEST_EXCERPT ? `…${before.slice(-LONGEST_EXCERPT)}` : before,
        make("mark", text.slice(span.column, end)),
        after.length > LONGEST_EXCERPT ? `${after.slice(0, LONGEST_EXCERPT)}…` : after,
      ),
    );
  }

  #account(loop) {
    const miss = (each) => make("li", "Close to ", conceptChip(each.algorithm), ": ", `${each.difference}.`);
    return [
      this.#heading(loop),
      this.#refusal(loop),
      this.#page.extension.controls(loop),
      loop.steps.length > 0 &&
        section(
          "Steps",
          make(
            "ul.steps",
            loop.steps.map((step) => make("li", step)),
          ),
        ),
      this.#page.extension.figures(loop),
      this.#times(loop),
      routesChart(this.#page.picture.routes, loop),
      loop.similar.length > 0 && section("Near misses", make("ul.plain", loop.similar.map(miss))),
      loop.hierarchy.length > 0 && section("Concepts", this.#tree(loop.hierarchy)),
      this.#dependences(loop),
      this.#guard(loop),
    ];
  }

  #times(loop) {
    const kernel = this.#page.picture.trial?.kernels.find((each) => each.name === loop.kernel);
    return (
      (kernel || loop.seconds > 0) &&
      section(
        "Measured",
        kernel &&
          comparison(
            `${kernel.checked.toLocaleString("en")} of ${counted(kernel.calls, "call")}, run both ways`,
            kernel,
          ),
        loop.seconds > 0 && sharesOfRun(loop),
      )
    );
  }

  #tree(concepts) {
    const node = ({ name, places, parts }) =>
      make(
        "li",
        make("div.node", this.#pointing(places), conceptChip(name), " ", this.#links(places)),
        parts.length > 0 && this.#tree(parts),
      );
    return make("ul.tree", concepts.map(node));
  }

  #dependences(loop) {
    const dependence = ({ words, blocks }) =>
      make(blocks ? "li.blocker" : "li", blocks && make("strong", "This blocks it: "), this.#words(words));
    const level = ({ name, place, depth, freedom, dependences }) =>
      make(
        "li.level",
        { "--depth": Math.min(depth, 6) },
        make(
          "div.node",
          make("span", name ? ["Loop ", make("code", name)] : "Loop", " ", this.#link([place])),
          make(`span.freedom.${freedom}`, { title: FREEDOMS[freedom][1] }, FREEDOMS[freedom][0]),
        ),
        dependences.length > 0 && make("ul.plain", dependences.map(dependence)),
      );
    if (!loop.levels.length) return null;
    return section(
      "Dependences",
      make("ul.plain.levels", loop.levels.map(level)),
      make(
        "p.quiet",
        "For the loops as they are written, where arrays do not overlap. A free loop may run in any order.",
      ),
    );
  }

  #guard(loop) {
    const sharers = this.#page.picture.loops.filter((each) => each !== loop && each.generated === loop.generated);
    const topic = ([name, all]) => [
      make("dt", name),
      make(
        "dd",
        all.map((each) => make("p", this.#words(each.words))),
      ),
    ];
    return (
      loop.guard.length > 0 &&
      section(
        "Guard",
        make("dl.guard", [...groupBy(loop.guard, (each) => each.topic)].map(topic)),
        make(
          "p.quiet",
          "It is tested on each call. If it fails, your own loops run.",
          sharers.length > 0 && [
            " The kernel also covers the loops at ",
            this.#links(sharers.map((each) => each.span)),
            ".",
          ],
        ),
      )
    );
  }

  #words(parts) {
    return parts.map((part) => (part.places ? this.#links(part.places) : part.code ? make("code", part.code) : part));
  }

  /** One for each file. */
  #links(places) {
    const links = [...groupBy(places, (place) => place.file).values()].map((own) => this.#link(own));
    return links.length ? links.map((link, n) => [n > 0 && " and ", link]) : "the loop";
  }

  #link(places, text = this.#linesOf(places)) {
    return make("button.link", this.#pointing(places), { onclick: () => this.#page.visit(places) }, text);
  }

  /** `lines 3, 7–9 of a.h`. */
  #linesOf(places) {
    const runs = [];
    for (const { line } of places) {
      if (runs.at(-1)?.[1] === line - 1) runs.at(-1)[1] = line;
      else runs.push([line, line]);
    }
    const { chosen, picture } = this.#page;
    const where =
      places[0].file === chosen.span.file ? "" : ` of ${picture.files[places[0].file].name.split("/").at(-1)}`;
    const numbers = runs.map(([first, last]) => (first === last ? first : `${first}–${last}`)).join(", ");
    return `line${places.length > 1 ? "s" : ""} ${numbers}${where}`;
  }

  #pointing(places) {
    const [point, leave] = [() => this.#page.point(places), () => this.#page.point([])];
    return { onmouseenter: point, onmouseleave: leave, onfocus: point, onblur: leave };
  }
}
