"""Where Clang and the real compiler could read a file differently, it follows the real one or is doubted."""

import pytest

from loopwright.source import parse
from loopwright.source import syntax as s

LOOP = "void f(long *a) { for (int i = 0; i < 9; i++) a[i] = %s; }"
CHOICE = "#ifdef %s\n#define N 77\n#else\n#define N 5\n#endif\n"


def numbers(unit):
    return {node.value for node in s.walk(unit.functions[0].definition().body) if hasattr(node, "value")}


@pytest.mark.parametrize(
    ("head", "value", "flags"),
    [
        ("", "N", "-Wp,-DN=77 -DN=5"),
        ("", "N", "-Xpreprocessor -DN=77 -UN"),
        (CHOICE % "__SANITIZE_ADDRESS__", "N", "-fsanitize=address"),
        (CHOICE % "__SSP_STRONG__", "N", "-fstack-protector-strong"),
        (CHOICE % "__FAST_MATH__", "N", "-ffast-math"),
        (CHOICE % "__CHAR_UNSIGNED__", "N", "-funsigned-char"),
        ("enum e { A };", "sizeof(char[76 + sizeof(enum e)])", "-fshort-enums"),
        ("struct r { char c[69]; long l; };", "sizeof(struct r)", "-fpack-struct"),
        ('#pragma GCC target("avx2")\n', "77", ""),
        ("", "77", "-g3 -pipe -flto=auto -fno-plt -funroll-loops -fno-tree-vectorize -fvisibility=hidden -fno-trapv"),
    ],
)
def test_what_is_followed(read, head, value, flags):
    unit = read(head + LOOP % value, *flags.split())
    assert unit.doubt(unit.functions[0]) is None
    assert 77 in numbers(unit)


@pytest.mark.parametrize(
    ("head", "value", "flags", "reason"),
    [
        ("", "1", "--unsigned-char", "does not know whether --unsigned-char"),
        ("", "1", "-fleading-underscore", "does not know whether -fleading-underscore"),
        ("", "1", "-fexec-charset=IBM1047", "changes what the code means"),
        ("", "1", "-include-pch all.pch", "hides a header"),
        (CHOICE % "__ASSOCIATIVE_MATH__", "N", "-funsafe-math-optimizations", "which compiler"),
        ("", "N", "-DN=__GNUC__", "which compiler"),
        ("", "sizeof(__INT_FAST16_TYPE__)", "", "which compiler"),
        ("", "__STDC_VERSION__", "-std=c2x", "which compiler"),
        ("", 'sizeof "é"', "-finput-charset=ISO-8859-1", "which compiler"),
        ("struct r { char c; int i __attribute__((aligned(16))); };", "1", "-fpack-struct", "which compiler"),
        ("#define P 1\n#pragma pack(push, P)\n", "1", "", "which compiler"),
        ("struct t { char c[3]; };", "sizeof(_Atomic struct t)", "", "which compiler"),
        ("int g; int h __attribute__((copy(g)));", "1", "", "which compiler"),
        ('#pragma GCC target("avx2")\n' + CHOICE % "__AVX2__", "N", "", "which compiler"),
        ("#define V(part) __GNUC_##part\n", "V(MINOR__)", "", "which compiler"),
        ("#define C(a, b) a##b\n", "C(__GN, UC__)", "", "which compiler"),
        ("#define L(a) __LINE__\n", "L(\n1)", "", "__LINE__"),
    ],
)
def test_what_is_doubted(read, head, value, flags, reason):
    unit = read(head + LOOP % value, *flags.split())
    assert reason in unit.doubt(unit.functions[0])


def test_flags_that_a_wrapper_adds_are_followed(tmp_path):
    (tmp_path / "a.c").write_text("enum e { A };" + LOOP % "sizeof(char[76 + sizeof(enum e) * ((char)-1 > 0)])")
    wrapper = ["sh", "-c", 'exec gcc -fwrapv -fshort-enums -funsigned-char "$@"', "wrapper"]
    unit = parse(tmp_path / "a.c", [], wrapper, "c")
    assert unit.signed_wraps
    assert 77 in numbers(unit)
