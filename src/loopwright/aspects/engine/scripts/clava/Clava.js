// The program as a whole.

var Clava = (function () {
  const program = () => __lara.ask("root");
  let depth = 0;
  return __lara.library("Clava", {
    getProgram: program,
    getStandard: () => program().standard,
    isCxx: () => program().isCxx,
    getBaseFolder: () => program().baseFolder,
    getWeavingFolder: () => program().weavingFolder,
    addFile: (...values) => program().addFile(...values),
    rebuild: () => program().rebuild(),
    writeCode: (folder) => (program().write(String(folder)), String(folder)),
    pushAst: () => (program().push(), void depth++),
    popAst: () => (program().pop(), void depth--),
    getStackSize: () => depth + 1,
  });
})();
