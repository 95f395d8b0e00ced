// What every script may use without an import.

function print(...values) {
  __lara.ask("print", values.map(String).join(" "));
}

function println(...values) {
  __lara.ask("print", values.map(String).join(" ") + "\n");
}

function printObject(value) {
  print(JSON.stringify(value, null, 2));
}

function printlnObject(value) {
  println(JSON.stringify(value, null, 2));
}

function laraImport(name) {
  __lara.ask("import", String(name));
}

/** Another name for ClavaJoinPoints, which needs no import. */
var AstFactory = new Proxy({}, { get: (_, name) => (laraImport("clava.ClavaJoinPoints"), ClavaJoinPoints[name]) });

globalThis.require = () => {
  throw new Error("there is no `require`; use `import` or `laraImport`");
};

console.log = console.info = println;
console.error = console.warn = (...values) => __lara.ask("print_error", values.map(String).join(" ") + "\n");

/** `cmd(tool, [arguments])`, or with the names tool, args, folder, stdin, verbose and check. No shell reads them. */
function cmd(tool, args, verbose) {
  const named = tool instanceof __lara.Named ? tool.values : tool;
  const given = typeof named === "object" ? named : { tool, args, verbose };
  const words = [given.tool, given.args ?? []].flat().map(String);
  const { folder, stdin = "", check = false } = given;
  const result = __lara.ask("run", words, folder && String(folder), String(stdin), Boolean(check));
  if (given.verbose) {
    print(result.output);
    __lara.ask("print_error", result.errors);
  }
  const primitive = (hint) => (hint === "number" ? result.status : result.output);
  return Object.defineProperty(result, Symbol.toPrimitive, { value: primitive });
}

var run = cmd;

/** LARA's `run result: tool(...)`. */
__lara.tool = function (tool, ...values) {
  if (tool === undefined) return cmd(...values);
  return cmd(values[0] instanceof __lara.Named ? { tool, ...values[0].values } : { tool, args: values.flat() });
};

/** A map with any number of keys. Its entries are plain properties, so `for (key in map)` goes over them. */
var LaraObject = class LaraObject {
  #ids = new Map();

  #owner(keys) {
    return keys.slice(0, -1).reduce((map, key) => (Object.hasOwn(map, key) ? map[key] : (map[key] = {})), this);
  }

  get(...keys) {
    return keys.reduce((map, key) => (map != null && Object.hasOwn(map, key) ? map[key] : undefined), this);
  }

  getOrZero(...keys) {
    return LaraObject.prototype.get.apply(this, keys) ?? 0;
  }

  /** The value comes last, here and in `sum` and `push`. */
  set(...keysAndValue) {
    const value = keysAndValue.pop();
    return (this.#owner(keysAndValue)[keysAndValue.at(-1)] = value);
  }

  sum(...keysAndValue) {
    const value = keysAndValue.pop();
    const { set, getOrZero } = LaraObject.prototype; // an entry may have taken a method's name
    return set.call(this, ...keysAndValue, getOrZero.apply(this, keysAndValue) + value);
  }

  inc(...keys) {
    return LaraObject.prototype.sum.call(this, ...keys, 1);
  }

  increment(...keys) {
    return this.inc(...keys);
  }

  push(...keysAndValue) {
    const value = keysAndValue.pop();
    return (this.get(...keysAndValue) ?? this.set(...keysAndValue, [])).push(value);
  }

  /** Numbers the distinct tuples of keys from 0, in the order of their first use. */
  getId(...keys) {
    const tuple = JSON.stringify(keys.map(String));
    if (!this.#ids.has(tuple)) this.#ids.set(tuple, LaraObject.prototype.set.call(this, ...keys, this.#ids.size));
    return this.#ids.get(tuple);
  }

  /** How many entries there are. */
  getTotal() {
    const isMap = (value) => value?.constructor === Object;
    const count = (map) => Object.values(map).reduce((total, value) => total + (isMap(value) ? count(value) : 1), 0);
    return count(this);
  }
};
