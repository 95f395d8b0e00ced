// Makes the woven program print how long something took, by the monotonic clock.

laraImport("lara.code.Meter");
laraImport("lara.units.TimeUnit");

var Timer = class Timer extends Meter {
  #unit;

  constructor(unit, file) {
    super("lw_measure.h", "lw_seconds", file);
    this.#unit = new TimeUnit(unit ?? "ms");
  }

  getUnit() {
    return this.#unit;
  }

  time($from, prefix, $to) {
    return this.span($from, prefix, $to, this.#unit.convert(1, "s"), this.#unit.getName());
  }
};
