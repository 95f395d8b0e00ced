// Conversions between text and join points, and a look into types.

var ClavaType = (function () {
  const made = (factory) => (code) => (typeof code === "string" ? __lara.change("make", factory, [code]) : code);
  return __lara.library("ClavaType", {
    asType: made("typeLiteral"),
    asExpression: made("exprLiteral"),
    asStatement: made("stmtLiteral"),
    /** Adds the variables in the lengths of a type to `varrefs`. A type follows when they are renamed. */
    getVarrefsInTypeCopy(type, varrefs) {
      for (const length of type.lengthExprs) varrefs.push(...__lara.method(length, "descendantsAndSelf")("varref"));
      return type;
    },
  });
})();
