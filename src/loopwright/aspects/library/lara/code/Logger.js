// Makes the woven program print. Calls collect text and values, and `log` weaves one statement that prints them.

var Logger = class Logger {
  #format = "";
  #values = [];
  #file;
  #after;

  /** Any text as a string literal of C. */
  static quoted(text) {
    const named = { "\n": "\\n", "\t": "\\t", '"': '\\"', "\\": "\\\\", "?": "\\?" };
    const octal = (character) => "\\" + character.charCodeAt(0).toString(8).padStart(3, "0");
    return `"${String(text).replace(/[\0-\x1f"\\]|(?<=\?)\?/g, (it) => named[it] ?? octal(it))}"`;
  }

  /** Without a file, it prints on standard output. Every file is shared by the whole program, global or not. */
  constructor(isGlobal = false, file = "") {
    this.#file = file;
  }

  text(text) {
    this.#format += String(text).replaceAll("%", "%%");
    return this;
  }

  ln() {
    return this.text("\n");
  }

  tab() {
    return this.text("\t");
  }

  appendln(text) {
    return this.text(text).ln();
  }

  #value(conversion, type, expression) {
    this.#format += conversion;
    this.#values.push(`(${type})(${expression?.code ?? expression})`);
    return this;
  }

  static {
    const kinds = {
      int: ["%lld", "long long"],
      long: ["%lld", "long long"],
      longLong: ["%lld", "long long"],
      double: ["%f", "double"],
      string: ["%s", "const char *"],
      char: ["%c", "int"],
      hex: ["0x%llx", "unsigned long long"],
      octal: ["%llo", "unsigned long long"],
    };
    for (const [name, [conversion, type]] of Object.entries(kinds)) {
      const append = function (expression) {
        return this.#value(conversion, type, expression?.instanceOf?.("vardecl") ? expression.name : expression);
      };
      Logger.prototype[name] = Logger.prototype[`append${name[0].toUpperCase()}${name.slice(1)}`] = append;
    }
    Logger.prototype.append = Logger.prototype.text;
  }

  /** After a join point's statement, or before it. In a function or a body, on each way out, or first. */
  log($point, before = false) {
    const [format, values] = [this.#format, this.#values];
    [this.#format, this.#values] = ["", []];
    if (!format) return this;
    const $place = $point.instanceOf("function") ? $point.body : $point;
    if (!$place) throw new Error(`${$point.location}: a prototype has no statements to log next to`);
    const stream = this.#file ? `lw_log(${Logger.quoted(this.#file)}, stdout)` : "stdout";
    const code = `fprintf(${[stream, Logger.quoted(format), ...values].join(", ")});`;
    if (before) $place.insertBefore(code);
    else if ($point.instanceOf("function")) $point.insertReturn(code);
    else this.#after = $place.insertAfter(code);
    $point.useSupport("lw_log.h");
    return this;
  }

  logBefore($point) {
    return this.log($point, true);
  }

  /** The last statement that was woven after something. */
  getAfterJp() {
    return this.#after;
  }
};

__lara.suggestsMethods(Logger);
