// Files and folders. A path is a string, and a relative one starts from the working folder.

var Io = (function () {
  const io = (name, ...values) => __lara.ask("io", name, values.map(String));
  const getPath = (...parts) => io("join", ...parts.filter((part) => part != null));
  return __lara.library("Io", {
    getPath,
    getAbsolutePath: (...parts) => io("absolute", getPath(...parts)),
    getWorkingFolder: () => io("absolute", "."),
    getPaths: (folder, pattern = "*") => io("glob", folder, pattern),
    isFile: (...parts) => io("is_file", getPath(...parts)),
    isFolder: (...parts) => io("is_folder", getPath(...parts)),
    mkdir: (...parts) => io("mkdir", getPath(...parts)),
    readFile: (path) => io("read", path),
    readLines: (path) => io("read", path).match(/^.*(?=\r?\n)|^.+/gm) ?? [],
    readJson: (path) => JSON.parse(io("read", path)),
    writeFile: (path, text) => io("write", path, text),
    appendFile: (path, text) => io("append", path, text),
    writeJson: (path, value) => io("write", path, JSON.stringify(value, null, 2) + "\n"),
    copyFile: (from, to) => io("copy", from, to),
    deleteFile: (path) => io("delete", path),
  });
})();
