"""The small libraries that stand on the join points, through the command."""

import harness

ASPECT = """
import clava.ClavaType;
import lara.util.TupleId;
aspectdef Libraries
  var ids = new TupleId(), used = [];
  println(ids.getId("a", 1), ids.getId("b", 1), ids.getId("a", 1), ids.getTuples()[1]);
  select vardecl{"row"} end
  apply
    var type = ClavaType.getVarrefsInTypeCopy($vardecl.type, used);
    used[0].declaration.name = "width";
    println(type.code, ClavaType.asType("char *").pointee.code, AstFactory.integerLiteral(3).code);
  end
end
"""


def test_libraries(tmp_path):
    harness.write(tmp_path, "void f(int n) { double (*row)[n + 1]; }")
    harness.write(tmp_path, ASPECT, "a.lara")
    done = harness.execute([*harness.LOOPWRIGHT, "weave", "a.lara", "program.c", "-o", "out"], tmp_path)
    assert done.stdout == "0 1 0 b,1\ndouble (*)[width + 1] char 3\n"
    assert (tmp_path / "out/program.c").read_text() == "void f(int width) { double (*row)[width + 1]; }"
