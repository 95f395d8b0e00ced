// Talks to the studio's server: sends orders, follows their progress, and shows the measurements.

const TOKEN = new URLSearchParams(location.search).get("token");
// In milliseconds. Asking often would disturb the program that is being timed.
const PAUSES = { "": 1500, measure: 700, other: 150 };
const MOST_BESIDE_A_LOOP = 4;
const JOBS = { choose: "Planning", discard: "Planning", reload: "Analysing", measure: "Measuring", save: "Saving" };

class Studio {
  #state = { job: "", unsaved: [], changed: [], measurements: [] };
  #complaint = "";
  #drawn = "";
  #timer;
  #shown;
  /** Requests go one after another, so that an old state never follows a new one. */
  #line = Promise.resolve();
  #status = make("span.quiet", { id: "progress", role: "status" });
  #buttons = make("div", { id: "actions" });
  #banner = make("div", { id: "banner", role: "alert" });

  constructor() {
    byId("top").append(this.#status, this.#buttons);
    byId("top").after(this.#banner);
    page.extension = {
      controls: (loop) => (loop ? this.#choices(loop) : this.#unsaved()),
      figures: (loop) => this.#measurements(loop),
    };
    this.#ask("state");
  }

  #order(action, more = {}) {
    if (this.#state.job && action !== "stop") return page.details.draw();
    this.#complaint = "";
    this.#state = { ...this.#state, job: this.#state.job || action, step: "", error: "", notice: "" };
    this.#draw();
    this.#ask(action, { revision: page.picture.revision, ...more });
  }

  #ask(path, request) {
    this.#line = this.#line.then(async () => {
      clearTimeout(this.#timer);
      try {
        const state = await this.#fetch(path, request);
        if (!state.job && state.revision !== page.picture.revision) page.show(await this.#fetch("picture"));
        this.#state = state;
      } catch (error) {
        const isGone = error instanceof TypeError;
        this.#state = { ...this.#state, job: "", isGone };
        this.#complaint = isGone ? "" : error.message;
      }
      this.#draw();
      this.#timer = setTimeout(() => this.#ask("state"), PAUSES[this.#state.job] ?? PAUSES.other);
    });
  }

  async #fetch(path, request) {
    const options = request ? { method: "POST", body: JSON.stringify(request) } : {};
    const response = await fetch(`/${path}`, { ...options, headers: { "X-Token": TOKEN } });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  #draw() {
    const { step, ...rest } = this.#state;
    const { job, notice, unsaved, changed, settings, isGone } = rest;
    const progress = job ? `${step || JOBS[job]}…` : unsaved.length ? counted(unsaved.length, "unsaved choice") : "";
    if (this.#status.textContent !== progress) this.#status.textContent = progress;
    const appearance = JSON.stringify([rest, this.#complaint]);
    if (appearance === this.#drawn) return;
    this.#drawn = appearance;
    document.body.dataset.job = job;
    const isHeld = Boolean(job || changed.length || isGone);
    fill(
      this.#buttons,
      job === "measure"
        ? this.#button("stop", "Stop", false, { "data-key": "measure" })
        : this.#button("measure", "Measure and verify", isHeld, { class: "button primary" }),
      this.#button("save", "Save", isHeld || !unsaved.length || !settings, { title: settings ?? "--settings none" }),
    );
    const error = this.#state.error || (changed.length ? "" : this.#complaint);
    fill(
      this.#banner,
      isGone &&
        make(
          "p.error",
          "The studio has stopped. Run ",
          make("code", "loopwright studio"),
          " again, and open its new address.",
        ),
      changed.length > 0 && !isGone && this.#staleness(changed),
      error && make("pre.error", error),
      notice && make("p", notice),
    );
    page.details.draw();
  }

  /** One that is held keeps the focus, which `disabled` would take away. */
  #button(action, label, isHeld, attributes) {
    const onclick = () => isHeld || this.#order(action);
    return make("button.button", { "data-key": action, "aria-disabled": String(isHeld), onclick }, attributes, label);
  }

  #staleness([first, ...others]) {
    const more = others.length ? ` and ${counted(others.length, "other file")}` : "";
    return make(
      "p.stale",
      `${first}${more} changed after this analysis.`,
      this.#button("reload", "Analyse again", false),
    );
  }

  #choices(loop) {
    // While a choice is planned its control must stay as the user left it.
    const isPlanning = this.#state.job === "choose" && this.#shown?.loop === loop;
    if (!isPlanning) {
      const choose = (changes) => this.#order("choose", { loop: loop.id, changes });
      this.#shown = { loop, controls: choicesFor(loop, page.picture, choose) };
    }
    return this.#shown.controls;
  }

  #unsaved() {
    const { unsaved } = this.#state;
    return (
      unsaved.length > 0 &&
      make(
        "section.choices",
        make("h3", "Not saved yet", make("button.link", { onclick: () => this.#order("discard") }, "Discard")),
        make(
          "ul.steps",
          unsaved.map((each) => make("li", each)),
        ),
      )
    );
  }

  /** The newest first, all on one scale. Beside a loop they show its kernel too. */
  #measurements(loop) {
    const all = this.#state.measurements.slice(0, loop ? MOST_BESIDE_A_LOOP : undefined);
    const hasMore = all.length < this.#state.measurements.length;
    const kernelOf = (each) => !each.outdated && each.kernels.find((kernel) => kernel.name === loop?.kernel);
    const longestKernel = longestOf(all.map(kernelOf).filter(Boolean));
    const card = (each) =>
      make(
        "article.measurement",
        make(
          "h4",
          make("span.quiet", `${each.number}. `),
          each.choices.join("; ") || "Loopwright's own choices",
          each.outdated && make("span.quiet", " (before the files changed)"),
        ),
        verdictOf(each),
        comparison("Whole program", each, longestOf(all)),
        kernelOf(each) && comparison("This kernel's checked calls", kernelOf(each), longestKernel),
        (!loop || !each.match) && remarksOn(each),
      );
    if (!all.length) return null;
    const kernels = !loop && !all[0].outdated && kernelChart(all[0], page.picture.loops, (each) => page.choose(each));
    const routes = !all[0].outdated && routesChart(all[0].routes, loop);
    const more = hasMore && make("p.quiet", "The overview has the earlier ones.");
    return [section("Measurements", make("div.cards", all.map(card)), more), kernels, routes];
  }
}

new Studio();
