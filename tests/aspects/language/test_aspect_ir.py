from base64 import b64decode
from xml.etree import ElementTree

from weave_command import command

SCRIPT = """function twice(x) { return 2 * x; }
aspectdef Top
    input n: int = 4 end
    calls: select function{"main"}.call end
    apply dynamic par after to calls insert after %{go([[n]]);}%; end
    condition $call.name == "f" end
    apply to calls println(1); end
end
"""


def test_the_ir_has_completed_chains_and_each_apply_whole(tmp_path):
    command(tmp_path, {"a.lara": SCRIPT}, "a.lara", "--emit-ir", "a.xml")
    root = ElementTree.parse(tmp_path / "a.xml").getroot()
    assert (root.get("main"), root.find("declaration").get("name")) == ("Top", "fndecl")
    assert root.find("aspect/parameters/input/parameter").attrib == {"name": "n", "type": "int"}
    select, dynamic, static = root.findall("aspect/statement")
    steps = [each.get("value") for each in select.findall("expression[@desc='name']/literal")]
    assert (select.get("coord"), steps) == ("a.lara:4", ["program", "file", "function", "body", "call"])
    manners = [[each.get(name) for name in ("dynamic", "concurrent", "execute")] for each in (dynamic, static)]
    assert manners == [["true", "true", "after"], ["false", "false", "before"]]
    assert dynamic.find("expression[@desc='select']/id").get("name") == "calls"
    assert dynamic.find("expression[@desc='condition']/op").get("name") == "=="
    pieces = dynamic.findall("code[@desc='do']//literal[@type='base64']")
    assert [b64decode(each.get("value")) for each in pieces] == [b"go(", b");"]


def test_the_ir_can_be_printed(tmp_path):
    printed = command(tmp_path, {"a.lara": SCRIPT}, "a.lara", "--emit-ir").output
    assert ElementTree.fromstring(printed).tag == "aspects"
