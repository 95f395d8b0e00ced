// What translated LARA calls: aspects, selects and actions.

(function () {
  const { ask, isPoint, Named } = __lara;

  __lara.turn = () => {};
  __lara.code = (...pieces) => pieces.map(String).join("");
  __lara.matches = (value, pattern) => String(value).search(pattern) >= 0;
  __lara.values = (items) => (items?.[Symbol.iterator] ? items : Object.values(items ?? {}));

  /** A thrown string has no stack of its own to tell its line. */
  __lara.thrown = (value) => ((__lara.lastThrow = new Error().stack), value);

  // Aspects

  /** The aspects that are running, the innermost last. Each call has a number of its own. */
  __lara.running = [];
  let calls = 0;

  function give(aspect, { name, inputs }, values) {
    if (values[0] instanceof Named) {
      for (const [input, value] of Object.entries(values[0].values)) {
        if (!inputs.includes(input)) {
          throw new TypeError(`${name} has no input \`${input}\`${ask("suggest", input, inputs)}`);
        }
        aspect[input] = value;
      }
    } else {
      values.slice(0, inputs.length).forEach((value, place) => (aspect[inputs[place]] = value));
    }
  }

  /** `new Aspect(...)` only keeps its inputs. `call` runs it, as does calling `Aspect` as a function. */
  __lara.aspect = function (header, make) {
    let made;
    const parts = () => (made ??= make());

    function Aspect(...values) {
      if (!new.target) return new Aspect(...values).call();
      for (const port of [...header.inputs, ...header.outputs]) this[port] = undefined;
      give(this, header, values);
    }

    function call(...values) {
      give(this, header, values);
      __lara.running.push({ name: header.name, number: ++calls });
      try {
        parts().body.call(this);
      } finally {
        __lara.running.pop();
      }
      return this;
    }

    Object.defineProperty(Aspect, "name", { value: header.name });
    Object.defineProperty(Aspect.prototype, "call", { value: call, writable: true });
    Aspect.prototype[Symbol.unscopables] = { call: true };
    for (const name of header.statics) {
      const get = () => parts().statics[name][0]();
      Object.defineProperty(Aspect, name, { get, set: (value) => parts().statics[name][1](value) });
    }
    return Aspect;
  };

  __lara.call = function (callee, ...values) {
    if (typeof callee === "function") return callee(...values);
    if (typeof callee?.call === "function") return callee.call(...values);
    throw new TypeError(`\`call\` needs an aspect, not ${callee}`);
  };

  // Selects. A selection is a list of rows, and a row has one join point for each step that was written.

  __lara.hasDefault = (point, wanted, attribute) => __lara.fits(point[attribute ?? ask("default", point)], wanted);

  __lara.select = function (from, steps) {
    const passes = ([, test]) => test ?? (() => true);
    let rows = [[]];
    if ("root" in from) {
      const roots = [from.root].flat();
      if (!roots.every(isPoint)) throw new TypeError(`${steps[0][0]} is ${from.root}, and not a join point`);
      rows = roots.filter((root) => passes(steps[0])(root)).map((root) => [root]);
    }
    for (const step of steps.slice("root" in from ? 1 : 0)) {
      const found = ask("select", rows.map((row) => row.at(-1) ?? ask("root")), step[0], step[2]);
      rows = rows.flatMap((row, at) => {
        const [points, attribute] = found[at];
        return points.filter((point) => passes(step)(point, attribute)).map((point) => [...row, point]);
      });
    }
    return rows;
  };

  const keyOf = (row, places) => places.map((place) => row[place] && __lara.handleOf(row[place])).join();

  __lara.join = function ({ shared, added }, left, right) {
    const [ours, theirs] = [0, 1].map((side) => shared.map((pair) => pair[side]));
    const partners = Map.groupBy(right, (row) => keyOf(row, theirs));
    return left.flatMap((row) =>
      (partners.get(keyOf(row, ours)) ?? []).map((other) => [...row, ...added.map((place) => other[place])]),
    );
  };

  __lara.union = function ({ shared, added, width }, left, right) {
    const theirs = new Map(shared);
    const rows = [
      ...left.map((row) => [...row, ...added.map(() => undefined)]),
      ...right.map((row) => [
        ...Array.from({ length: width }, (_, place) => row[theirs.get(place)]),
        ...added.map((place) => row[place]),
      ]),
    ];
    return [...new Map(rows.map((row) => [keyOf(row, [...row.keys()]), row])).values()];
  };

  /** Rows as a tree: pairs of a first join point and the tree of what follows it. */
  __lara.nested = function (rows = [], depth = 0) {
    if (depth >= (rows[0]?.length ?? 0)) return [];
    return [...Map.groupBy(rows, (row) => row[depth])].map(([point, rest]) => [point, __lara.nested(rest, depth + 1)]);
  };

  // Actions

  function acting(point, action) {
    if (!isPoint(point)) throw new TypeError(`\`${action}\` needs a join point, not ${point}`);
    return point;
  }

  __lara.exec = (point, action, ...values) => __lara.act(acting(point, action), action, values);
  __lara.def = (point, attribute, value) => acting(point, "def").def(attribute, value);
  __lara.insert = (target, place, code) =>
    typeof target?.insert === "function" ? target.insert(place, code) : acting(target, "insert");

  // Dynamic applies

  /** What the loops of a body go over. */
  __lara.lists = {};

  /** `evaluate` runs JavaScript where the body stands. */
  __lara.dynamic = function (file, apply, step, last, evaluate) {
    let code = __lara.change("dynamic", file, apply, step, last, __lara.running.at(-1)?.number ?? 0);
    while (code !== undefined) {
      let value, failure;
      try {
        value = evaluate(code);
      } catch (error) {
        failure = error instanceof __lara.Refusal ? error.message : String(error);
      }
      code = ask("dynamic_value", value, failure);
    }
  };
})();
