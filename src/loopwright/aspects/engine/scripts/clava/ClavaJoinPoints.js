// New code as join points, such as ClavaJoinPoints.stmtLiteral("n++;"). `points/factories.py` defines them.

var ClavaJoinPoints = __lara.library(
  "ClavaJoinPoints",
  Object.fromEntries(
    __lara.ask("factories").map((name) => [name, (...values) => __lara.change("make", name, values)]),
  ),
);
