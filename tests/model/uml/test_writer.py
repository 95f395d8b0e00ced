"""What other tools will see. That the reader gets the same model back is in `test_files.py`."""

from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from loopwright.errors import InputError
from loopwright.model.files import load, save
from loopwright.model.language import Allocation

EVERYTHING = Path(__file__).parents[1] / "everything.toml"


@pytest.mark.parametrize(
    ("profile", "stereotype", "tags"),
    [
        ("GCM", "FlowPort", {"base_Port", "direction"}),
        ("RSM", "Shaped", {"base_MultiplicityElement", "shape"}),
        ("RSM", "Tiler", {"base_Connector", "base_ConnectorEnd", "origin", "paving", "fitting"}),
        ("RSM", "Reshape", {"base_Connector", "repetitonShape", "patternShape"}),
        ("RSM", "InterRepetition", {"base_Connector", "repetitionShapeDependence", "isModulo"}),
        ("RSM", "DefaultLink", {"base_Connector"}),
        ("NFPs", "NfpConstraint", {"base_Constraint"}),
        ("HwGeneral", "HwResource", {"base_Classifier", "description"}),
        ("HwComputing", "HwProcessor", {"base_Property"}),
        ("HwMemory", "HwRAM", {"base_Property", "memorySize"}),
        ("Alloc", "Allocate", {"base_Abstraction"}),
    ],
)
def test_stereotypes_are_spelt_as_in_the_profile(profile, stereotype, tags, tmp_path):
    save(load(EVERYTHING), tmp_path / "m.uml")
    root = ElementTree.parse(tmp_path / "m.uml").getroot()
    found = root.findall(f"{{http://www.eclipse.org/papyrus/{profile}/1}}{stereotype}")
    assert {tag for each in found for tag in each.attrib} == {*tags, "{http://www.omg.org/spec/XMI/20131001}id"}
    assert any(each.get("href").endswith(f"#//{profile}") for each in root.iter("references"))


def test_a_name_that_stands_for_nothing_cannot_be_written(tmp_path):
    with pytest.raises(InputError, match="there is no part of `Top` called `lop`"):
        save(replace(load(EVERYTHING), allocations=[Allocation("Top.lop", "gpu")]), tmp_path / "m.uml")
    assert not list(tmp_path.iterdir())
