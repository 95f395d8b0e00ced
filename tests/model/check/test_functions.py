import re

import pytest

from loopwright.errors import InputError
from loopwright.model.check import check
from loopwright.model.language import Elementary, Implementation, Model, Port


def model_of(folder, body, told=False):
    (file := folder / "f.c").write_text(
        f"#include <stdio.h>\n#include <string.h>\nvoid f({'long n, ' * told}const int *x, int *y) {{ {body} }}"
    )
    code = Implementation(file, "f", parameters=["N", "x", "y"] if told else None)
    return Model("F", {"F": Elementary({"x": Port("int32", ["N"])}, {"y": Port("int32", [2, 2])}, [code])}, {"N": 8})


FILL = "for (int i = 0; i < 4; i++) y[i] = "


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (FILL + "x[2 * i + 2];", "port `x`: f() uses element 8, and the port has 8 elements; it is not told N"),
        (FILL + "x[i - 1];", "uses element -1"),
        (FILL + "x[8];", "uses element 8"),
        (FILL + "0; y[4] = 1;", "port `y`: f() uses element 4"),
        ("y[0] = y[1] = y[3] = x[0];", "never writes element 2"),
        ("for (int i = 0; i < 3; i++) if (x[i]) y[i] = 1;", "never writes element 3"),
        ("for (int i = 0; i < 8; i++) y[i / 2] += x[i];", "port `y`: f() accumulates into it before setting it"),
        ("for (int i = 0; i < 8; i++) y[x[i] & 3]++;", "accumulates into it"),
        ("", "never writes element 0"),
    ],
)
def test_a_function_that_strays_is_refused(body, message, tmp_path):
    with pytest.raises(InputError, match=re.escape(message)):
        check(model_of(tmp_path, body))


@pytest.mark.parametrize(
    ("body", "told", "is_open"),
    [
        (FILL + "x[2 * i + 1];", False, False),
        (FILL + "i ? x[i - 1] : 0;", False, False),
        (FILL + "x[x[i]];", False, True),
        (FILL + "x[0];", False, True),
        (FILL + "x[n - 1];", True, True),
        (FILL + "x[i] > 0 && x[i] < 2 ? x[i + 6] : 0;", False, False),
        (FILL + "0; for (int i = 0; i < x[0]; i++) y[0] += x[i + 20];", False, True),
        ("for (int i = 0; i < 4; i++) y[x[i]] = i;", False, False),
        (FILL + "x[(unsigned char)(i + 256)] + x[(unsigned char)(i + 255 + !i)];", True, True),
        ("for (int i = 0; i < 8; i++) if (i % 2) y[i / 2] += x[0]; else y[i / 2] = 0;", False, True),
        ("for (int i = 0; i < 4; i++) { for (int j = 0; j < i; j++) y[j] += x[0]; y[i] = 0; }", False, True),
        ("memset(y, 0, 16);", False, True),
        ("memcpy(y, x, 16);", True, True),
        ("for (int i = 0; i < 16; i++) ((char *)y)[i] = 1;", False, True),
        ('sscanf("1 2 3 4", "%d %d %d %d", y, y + 1, y + 2, y + 3);', False, True),
    ],
)
def test_a_size_that_is_built_into_a_function_is_closed(body, told, is_open, tmp_path):
    assert check(model_of(tmp_path, body, told)).open_sizes == ("N",) * is_open
