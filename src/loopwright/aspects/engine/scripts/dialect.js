// The methods of Java's strings and sets that LARA files take for granted.

(function () {
  function extend(prototype, methods) {
    for (const [name, value] of Object.entries(methods)) {
      Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
    }
  }

  extend(String.prototype, {
    contains: String.prototype.includes,
    equals(other) {
      return String(this) === String(other);
    },
    isEmpty() {
      return this.length === 0;
    },
  });
  extend(Array.prototype, { contains: Array.prototype.includes });

  /** `new Set(a, b)` as well as `new Set([a, b])`. */
  globalThis.Set = class Set extends globalThis.Set {
    constructor(...items) {
      super(items.length === 1 && typeof items[0] === "object" && items[0]?.[Symbol.iterator] ? items[0] : items);
    }

    contains(item) {
      return this.has(item);
    }
  };
})();
