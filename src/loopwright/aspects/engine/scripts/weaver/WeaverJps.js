// Query's older name.

laraImport("weaver.Query");
var WeaverJps = Query;
