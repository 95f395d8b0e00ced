// Searches for join points from plain JavaScript: Query.search("function", "main").search("loop").get().

var Selector = class Selector {
  #trails;

  /** A trail is the join points that led to a result, each with the kind that was asked for. */
  constructor(trails) {
    this.#trails = trails;
  }

  /** A filter is a value or pattern for the default attribute, an object of those by attribute, or a predicate. */
  static #passes(point, filter) {
    if (filter === undefined) return true;
    if (typeof filter === "function") return filter(point);
    if (filter?.constructor !== Object) return __lara.hasDefault(point, filter);
    return Object.entries(filter).every(([name, wanted]) => __lara.fits(point[name], wanted));
  }

  #step(reach, kind = "joinpoint", filter) {
    const name = String(kind?.kind ?? kind);
    const found = __lara.ask("search", this.get(), reach, name, typeof filter === "string" ? filter : undefined);
    return new Selector(
      this.#trails.flatMap((trail, at) =>
        found[at].filter((point) => Selector.#passes(point, filter)).map((point) => [...trail, [name, point]]),
      ),
    );
  }

  /** Among all descendants. */
  search(kind, filter) {
    return this.#step("descendants", kind, filter);
  }

  searchInclusive(kind, filter) {
    return this.#step("inclusive", kind, filter);
  }

  children(kind, filter) {
    return this.#step("children", kind, filter);
  }

  /** Among the statements directly in the body. */
  scope(kind, filter) {
    return this.#step("scope", kind, filter);
  }

  get() {
    return this.#trails.map((trail) => trail.at(-1)[1]);
  }

  first() {
    return this.#trails[0]?.at(-1)[1];
  }

  getFirst() {
    return this.first();
  }

  /** For each result, its trail by kind: `loop` is the last loop, and `loop_0` the first. */
  chain() {
    return this.#trails.map(([[, start], ...trail]) => {
      const chain = { _starting_point: start };
      for (const [kind, steps] of Map.groupBy(trail, ([kind]) => kind)) {
        steps.forEach(([, point], number) => (chain[kind] = chain[`${kind}_${number}`] = point));
      }
      return chain;
    });
  }

  [Symbol.iterator]() {
    return this.get().values();
  }
};

var Query = (function () {
  const from = (point) => new Selector([[["", point]]]);
  const root = () => __lara.ask("root");
  return __lara.library("Query", {
    root,
    search: (kind, filter) => from(root()).search(kind, filter),
    searchFrom: (point, kind, filter) => from(point).search(kind, filter),
    searchFromInclusive: (point, kind, filter) => from(point).searchInclusive(kind, filter),
    childrenFrom: (point, kind, filter) => from(point).children(kind, filter),
    scopeFrom: (point, kind, filter) => from(point).scope(kind, filter),
  });
})();
