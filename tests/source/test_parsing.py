"""Flags, bad input, macro constants and edits."""

import platform
import subprocess
import sys

import harness
import pytest
from source.trees import body, nodes, show

from loopwright.errors import InputError
from loopwright.source import parse
from loopwright.source import syntax as s
from loopwright.source.edits import Insertion, framed, inserted

LOOP = "void f(void) { for (;;); }"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("int x;\nint y = ;", r"main\.c:2: expected expression"),
        ('#include "absent.h"', r"main\.c:1: 'absent.h' file not found"),
        ("void f(void) { void g(void) {} }", r"main\.c:1: function definition is not allowed here"),
        (b"\x7fELF\x00\x01\xff\xfe", r"main\.c:1: "),
    ],
)
def test_bad_source(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_missing_file_compiler_or_value(tmp_path, read):
    with pytest.raises(InputError, match=r"absent\.c: No such file"):
        parse(tmp_path / "absent.c", [], ["gcc"], "c")
    with pytest.raises(InputError, match="no-such-compiler"):
        parse(read(LOOP).path, [], ["no-such-compiler"], "c")
    with pytest.raises(InputError, match="-I needs a value"):
        read(LOOP, "-I")
    with pytest.raises(InputError, match="c77"):
        read(LOOP, "-std=c77")


def test_an_empty_file_has_no_functions(read):
    assert read("").functions == ()


def test_trees_do_not_load_clang():
    check = "import sys, loopwright.source.edits; assert not [m for m in sys.modules if 'clang' in m]"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_flags_that_affect_meaning_are_kept(read, tmp_path):
    flags = ["-D", "A=1", "-Wp,-DB=2", "-DC", "-UC", "-include", str(tmp_path / "a.h"), "-funsigned-char", "-fopenmp"]
    flags += ["-fshort-enums", "-O2", "-Werror", "-MD", "-MF", str(tmp_path / "d"), "-fipa-pta", "-std=c99"]
    text = """#include <omp.h>
        #if defined C || !defined _OPENMP || !__OPTIMIZE__ || __STDC_VERSION__ != 199901
        #error
        #endif
        enum e { E }; int f(void) { int unused; for (;;) return A + B + D + (char)-1 + sizeof(enum e); }"""
    assert show(body(read(text, *flags, a_h="#define D 4")).statements[1]) == "for (; ; ) return 263;"
    assert not (tmp_path / "d").exists()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 flags")
def test_machine_flags_that_clang_lacks_are_dropped(read):
    text = f"#include <immintrin.h>\n#ifndef __AVX2__\n#error\n#endif\n{LOOP}"
    assert read(text, "-mavx2", "-mno-avx256-split-unaligned-load").functions


@pytest.mark.parametrize("language", ["c", "c++"])
def test_llvms_openmp_header_is_read(tmp_path, language):
    harness.require("clang-19")
    (path := tmp_path / "a.c").write_text("#include <omp.h>\nvoid f(void) { while (omp_is_initial_device()); }")
    assert [each.name for each in parse(path, ["-fopenmp"], ["clang-19"], language).functions] == ["f"]


def test_semantic_switches(read):
    plain, other = read(LOOP, "-fwrapv", "-fno-wrapv"), read(LOOP, "-fno-strict-overflow", "-fno-strict-aliasing")
    assert (plain.signed_wraps, plain.strict_aliasing) == (False, True)
    assert (other.signed_wraps, other.strict_aliasing) == (True, False)


def test_reads_errno(read):
    assert not read(f"#include <errno.h>\n/* errno */ {LOOP}").reads_errno
    assert read('#include "a.h"', a_h="#include <errno.h>\n#define FAILED (errno != 0)").reads_errno
    assert read("#include <fenv.h>\nint f(void) { return fetestexcept(FE_INVALID); }").reads_errno


def test_constants_in(read):
    unit = read(
        """#include <math.h>
        #define N (M + 1)
        #define GAIN 0.5f
        #define REAL double
        #define ALIAS n
        #define UNUSED 9
        #define AT(UNUSED) a[UNUSED * N]
        const int n = 1;
        void f(REAL *a, int n) { for (int i = 0; i < ALIAS; i++) AT(i) = (REAL)GAIN * M_PI; }
        #undef GAIN
        #define GAIN 7
        """,
        "-DM=4",
    )
    assert dict(unit.constants_in(nodes(body(unit), s.Loop)[0].span)) == {"N": 5, "M": 4, "GAIN": 0.5}


def test_rewrite_keeps_every_other_byte(tmp_path):
    path = tmp_path / 'a"b\\c.c'
    path.write_bytes(b"\xef\xbb\xbfint x;\r\n/* \xff */")
    unit = parse(path, [], ["gcc"], "c")
    assert inserted(unit.text, []) == unit.text
    edited = framed(inserted(unit.text, [Insertion(9, "c"), Insertion(3, "b"), Insertion(3, "a")]), path, "top\n")
    assert edited == b'\xef\xbb\xbftop\n#line 1 "%s/a\\"b\\\\c.c"\nbaint x;c\r\n/* \xff */' % bytes(tmp_path)
