// Units of time.

var TimeUnit = class TimeUnit {
  static #all = [
    ["nano", "NANOSECONDS", "ns", 1],
    ["micro", "MICROSECONDS", "us", 1e3],
    ["milli", "MILLISECONDS", "ms", 1e6],
    ["second", "SECONDS", "s", 1e9],
    ["minute", "MINUTES", "minutes", 60e9],
    ["hour", "HOURS", "hours", 3600e9],
    ["day", "DAYS", "days", 86400e9],
  ];

  static {
    for (const [name] of TimeUnit.#all) TimeUnit[name] = () => new TimeUnit(name);
  }

  /** From another, or from a name such as `"ms"`, `"milli"` or `"MILLISECONDS"`. */
  constructor(unit = "s") {
    const wanted = String(unit).toLowerCase();
    const row = TimeUnit.#all.find((names) => names.slice(0, 3).some((name) => name.toLowerCase() === wanted));
    if (!row) throw new Error(`\`${unit}\` is no unit of time; there are ${TimeUnit.#all.map((it) => it[2]).join(", ")}`);
    [, , this.symbol, this.nanoseconds] = row;
  }

  getName() {
    return this.symbol;
  }

  getUnitsString() {
    return this.symbol;
  }

  toString() {
    return this.symbol;
  }

  /** A value in another unit, in this one. */
  convert(value, unit) {
    return (value * new TimeUnit(unit).nanoseconds) / this.nanoseconds;
  }
};
