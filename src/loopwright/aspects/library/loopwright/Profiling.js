// What the profiling aspects share.

laraImport("lara.code.Logger");
laraImport("weaver.Query");

var Profiling = {
  /** The definitions whose whole names match a regular expression. A constexpr function can hold no tally. */
  functions(pattern) {
    const matches = ($it) => [$it.name, $it.qualifiedName].some((name) => RegExp(`^(?:${pattern})$`).test(name));
    const found = Query.search("function").get().filter(($it) => $it.isImplementation && matches($it) && !$it.isConstexpr);
    if (!found.length) throw new Error(`no function that is defined here matches \`${pattern}\`${Profiling.suggestion(pattern)}`);
    return found;
  },

  /** The end of a message about a function that is not there. */
  suggestion(name) {
    const names = Query.search("function", { isImplementation: true }).get().map(($it) => $it.name);
    return names.includes(name) ? "" : __lara.ask("suggest", String(name), names);
  },

  /** The arguments that each macro of lw_profile.h starts with. */
  about(file, $function) {
    return `${Logger.quoted(file)}, ${Logger.quoted($function.qualifiedName)}`;
  },

  /** Says what had to be left out, such as code that a macro supplies. */
  ifPossible(edit) {
    try {
      edit();
    } catch (error) {
      console.warn(`not profiled: ${error.message}`);
    }
  },

  onEntry(pattern, macro, file) {
    for (const $function of Profiling.functions(pattern)) {
      Profiling.ifPossible(() => {
        $function.body.insertBegin(`${macro}(${Profiling.about(file, $function)});`);
        $function.useSupport("lw_profile.h");
      });
    }
  },
};
