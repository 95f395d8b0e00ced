// Numbers distinct tuples from 0, in the order of their first use.

var TupleId = class TupleId {
  #ids = new Map();

  getId(...values) {
    const key = JSON.stringify(values.map(String));
    if (!this.#ids.has(key)) this.#ids.set(key, this.#ids.size);
    return this.#ids.get(key);
  }

  /** Each tuple under its number. */
  getTuples() {
    return Object.fromEntries(Array.from(this.#ids, ([key, id]) => [id, JSON.parse(key)]));
  }
};
