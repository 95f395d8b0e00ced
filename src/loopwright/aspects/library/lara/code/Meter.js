// What Timer and Energy share.

laraImport("lara.code.Logger");

var Meter = class Meter {
  #header;
  #counter;
  #file;
  #prints = true;
  #printsUnit = true;
  #after;

  constructor(header, counter, file) {
    [this.#header, this.#counter, this.#file] = [header, counter, file ?? ""];
  }

  setPrint(prints) {
    this.#prints = Boolean(prints);
    return this;
  }

  setPrintUnit(printsUnit) {
    this.#printsUnit = Boolean(printsUnit);
    return this;
  }

  /** The statement that ends the last measurement. */
  getAfterJp() {
    return this.#after;
  }

  /** Gives the name of the variable that holds the figure. */
  span($from, prefix, $to, scale, unit) {
    const texts = [prefix ?? "", this.#printsUnit ? unit : "", this.#file].map(Logger.quoted);
    if (!this.#prints) texts[0] = "NULL";
    const [figure, $after] = $from.measure(this.#header, [this.#counter, scale, ...texts].join(", "), $to);
    this.#after = $after;
    return figure;
  }
};

__lara.suggestsMethods(Meter);
