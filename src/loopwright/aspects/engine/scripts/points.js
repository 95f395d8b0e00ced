// Join points as scripts see them: proxies that hold a number, and ask Python for everything else.

var __lara = (function () {
  Error.stackTraceLimit = 40;

  const proxies = new Map();
  const handles = new WeakMap();
  const tables = new Map();
  const isPoint = (value) => handles.has(value);

  /** Arguments that were given by name. */
  class Named {
    constructor(values) {
      this.values = values;
    }
  }

  class Refusal extends Error {}
  Refusal.prototype.name = "Refusal";

  const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([k, v]) => [k, change(v)]));

  function encoded(value) {
    if (typeof value === "number" && !Number.isFinite(value)) return { $number: String(value) };
    if (typeof value !== "object" || value === null) return typeof value === "bigint" ? String(value) : value;
    if (isPoint(value)) return { $point: handles.get(value) };
    if (value instanceof Named) return { $named: mapValues(value.values, encoded) };
    if (value instanceof String || value instanceof Number || value instanceof Boolean) return value.valueOf();
    if (value instanceof RegExp) return value.source;
    return value[Symbol.iterator] ? Array.from(value, encoded) : { $object: mapValues(value, encoded) };
  }

  function decoded(value) {
    if (typeof value !== "object" || value === null) return value ?? undefined;
    if (Array.isArray(value)) return value.map(decoded);
    if ("$refusal" in value) throw new Refusal(value.$refusal);
    if ("$number" in value) return Number(value.$number);
    return "$point" in value ? proxyOf(value) : mapValues(value.$object, decoded);
  }

  function ask(request, ...values) {
    const words = values.map(encoded);
    try {
      return decoded(call_python("ask", request, ...words));
    } catch (error) {
      // Python is ending the script. Its timer can do so past every `catch`, but only while JavaScript runs.
      while (String(error).startsWith("InternalError: Error while calling Python"));
      throw error;
    }
  }

  /** A request that may edit the program. */
  function change(request, ...values) {
    if (__lara.wantsCauses) ask("cause", new Error().stack, __lara.running.at(-1)?.name ?? "");
    return ask(request, ...values);
  }

  const act = (point, action, values) => change("perform", point, action, values);

  const methods = {
    toString() {
      return ask("text", this);
    },
    toJSON() {
      return ask("text", this);
    },
    equals(other) {
      return this === other;
    },
    def(attribute, value) {
      change("assign", this, String(attribute), value);
    },
    exec(action, ...values) {
      return act(this, String(action), values);
    },
  };

  /** `isCalled` settles what an attribute means whose parameters are all optional. */
  function member(point, kind, name, isCalled) {
    if (!tables.has(kind)) tables.set(kind, new Map(ask("members", kind)));
    const known = tables.get(kind).get(name);
    if (known === undefined && name in methods) return methods[name];
    const [sort, real] = known ?? ask("member", point, name) ?? [];
    if (sort === "action") return (...values) => act(point, real, values);
    if (sort === "query" || (sort === "either" && isCalled)) return (...values) => ask("get", point, real, values);
    return sort && ask("get", point, real, []);
  }

  const CALLED = Symbol();
  const handler = {
    get({ kind }, name, point) {
      if (name === CALLED) return (called) => member(point, kind, called, true);
      return typeof name === "symbol" ? undefined : member(point, kind, name, false);
    },
    set(_, name, value, point) {
      change("assign", point, name, value);
      return true;
    },
    has: ({ kind }, name) => ask("members", kind).some(([known]) => known === name),
    ownKeys: () => [],
  };

  function proxyOf({ $point: handle, kind }) {
    if (!proxies.has(handle)) {
      proxies.set(handle, new Proxy({ kind }, handler));
      handles.set(proxies.get(handle), handle);
    }
    return proxies.get(handle);
  }

  /** Whether an attribute's value passes a filter: a pattern, a predicate, or a value to equal. */
  function fits(value, wanted) {
    if (wanted instanceof RegExp) return value !== undefined && String(value).search(wanted) >= 0;
    return typeof wanted === "function" ? Boolean(wanted(value)) : value == wanted;
  }

  /** An object of functions that names the nearest when it lacks one. */
  function library(name, functions) {
    const get = (target, key) => {
      if (key in target || typeof key === "symbol" || key === "then" || key === "toJSON") return target[key];
      throw new Refusal(`${name} has no \`${key}\`${ask("suggest", key, Object.keys(target))}`);
    };
    return new Proxy(functions, { get });
  }

  /** The same for the methods of a class, whose chain of prototypes it ends. */
  function suggestsMethods(base) {
    const methods = (it) => (it ? [...Object.getOwnPropertyNames(it), ...methods(Object.getPrototypeOf(it))] : []);
    const get = (target, key, instance) => {
      if (key in target || typeof key === "symbol" || key === "then" || key === "toJSON") return target[key];
      throw new Refusal(`${instance.constructor.name} has no \`${key}\`${ask("suggest", key, methods(instance))}`);
    };
    Object.setPrototypeOf(base.prototype, new Proxy({}, { get }));
  }

  return {
    ...{ Named, Refusal, ask, change, act, encoded, isPoint, fits, library, suggestsMethods },
    handleOf: (point) => handles.get(point),
    method: (owner, name) => (isPoint(owner) ? owner[CALLED](name) : (...values) => owner[name](...values)),
    /** What `import { Loop } from ".../Joinpoints.js"` gives: good for `Query.search` and `instanceof`. */
    classOf: (kind) => ({ kind, [Symbol.hasInstance]: (value) => isPoint(value) && value.instanceOf(kind) }),
  };
})();
