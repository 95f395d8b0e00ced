// What each line of a source file is part of: loops, concepts and refusals.

const MOST_BARS = 4;

class Marks {
  #file;
  #lines;
  #marks = new Map();

  constructor(picture, file) {
    this.#file = file;
    this.#lines = picture.files[file].lines;
    for (const loop of picture.loops) for (const line of this.#linesOf(loop.span)) this.#at(line).loops.push(loop);
    for (const loop of picture.loops) {
      for (const line of this.#linesOf(loop.culprit)) this.#at(line).culprits.push(loop);
      for (const concept of loop.hierarchy) this.#addConcept(loop, concept, 0);
    }
  }

  /** The loop that a click on the line chooses: the innermost, or else one that inlines it or is held back by it. */
  loopAt(line, chosen) {
    const { loops, concepts, culprits } = this.#at(line);
    const related = [...concepts.keys(), ...culprits];
    return this.#innermost(loops) ?? (related.includes(chosen) ? chosen : related[0]);
  }

  /** For `Listing.show`. A helper may be inlined in several loops, and the chosen one then has the say. */
  decoration(line, chosen, pointed) {
    const { loops, concepts, culprits } = this.#at(line);
    const own = this.#innermost(loops);
    const found = concepts.get(chosen) ?? concepts.get(own?.optimised ? own : concepts.keys().next().value) ?? [];
    const levels = [...groupBy(found, (each) => each.depth).values()].map(
      (all) => all.find((it) => it.isOwn) ?? all[0],
    );
    // The rest of a nest takes the hue of its first concept, only paler.
    const around = (loop) => (loop?.hierarchy.length ? { "--hue": hueOf(loop.hierarchy[0].name), "--depth": 0 } : {});
    const isChosen = loops.includes(chosen) || concepts.has(chosen) || culprits.includes(chosen);
    const starts = new Set(found.filter((each) => each.starts).map((each) => each.name));
    const refused = loops.filter((loop) => !loop.optimised && loop.span.line === line);
    return {
      classes: [
        levels.length ? "concept" : !own ? "" : own.optimised ? "optimised" : "declined",
        isChosen ? "chosen" : "",
        own || levels.length || culprits.length ? "choosable" : "",
        pointed.some((place) => place.file === this.#file && place.line === line) ? "pointed" : "",
      ],
      attributes: levels.length ? { "--hue": hueOf(levels[0].name), "--depth": levels.length } : around(own),
      bars: levels.length
        ? levels.slice(0, MOST_BARS).map((each) => make("i", { "--hue": hueOf(each.name) }))
        : loops.slice(0, MOST_BARS).map((loop) => make(loop.optimised ? "i.optimised" : "i.declined", around(loop))),
      // A helper is not at fault in itself, so its text is marked only for the caller that is chosen.
      underlined: culprits
        .filter((loop) => loop === chosen || loops.includes(loop))
        .map(({ culprit }) => this.#columns(culprit, line)),
      chips: [...refused.map((loop) => refusalChip(loop.code)), ...[...starts].map(conceptChip)],
    };
  }

  #innermost(loops) {
    return loops.reduce((best, loop) => (best && best.span.line >= loop.span.line ? best : loop), undefined);
  }

  #columns(span, line) {
    const text = plainText(this.#lines[line - 1]);
    return [line === span.line ? span.column : text.search(/\S|$/), line === span.lastLine ? span.endColumn : Infinity];
  }

  #addConcept(loop, { name, places, parts }, depth) {
    const lines = places.filter((place) => place.file === this.#file).map((place) => place.line);
    lines.forEach((first, n) => {
      // It goes on to its next line, unless that is in another nest.
      const next = lines[n + 1];
      const end = next && this.#at(first).loops.some((each) => each.span.lastLine >= next) ? next : first + 1;
      for (let line = first; line < end; line++) {
        const { concepts } = this.#at(line);
        const mark = { name, depth, isOwn: line === first, starts: line === lines[0] };
        concepts.set(loop, [...(concepts.get(loop) ?? []), mark]);
      }
    });
    for (const part of parts) this.#addConcept(loop, part, depth + 1);
  }

  #linesOf(span) {
    return span?.file === this.#file
      ? Array.from({ length: span.lastLine - span.line + 1 }, (_, n) => span.line + n)
      : [];
  }

  #at(line) {
    if (!this.#marks.has(line)) this.#marks.set(line, { loops: [], concepts: new Map(), culprits: [] });
    return this.#marks.get(line);
  }
}
