"""One small project under each build system, in a folder whose name has a space where the system allows it."""

import os
import sys
import tomllib
from pathlib import Path

import harness
import pytest
from cli.commands import PRODUCT, program, runs_fast, write

DECLARATIONS = "void multiply(int, const double *, const double *, double *);"
SOURCES = {"m.c": PRODUCT, "main.c": program('printf("%d", c[0] > 0);', head=DECLARATIONS)}


@pytest.fixture
def build(tmp_path):
    """Runs a command in the project, with the commands that pyproject.toml installs on the PATH."""
    scripts = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]["scripts"]
    for name, target in scripts.items():
        module, function = target.split(":")
        write(tmp_path, {f"bin/{name}": f"#!{sys.executable}\nfrom {module} import {function} as f\nexit(f())\n"})
        (tmp_path / "bin" / name).chmod(0o755)
    settings = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}", "LOOPWRIGHT_STRICT": "1", "MAKEFLAGS": ""}

    def build(folder, *command, **env):
        harness.require(*(command[:1] if "/" not in command[0] else ()))
        done = harness.execute(command, folder, settings | env)
        assert "loopwright: " not in done.stderr + done.stdout
        return done

    return build


def test_make_in_parallel_with_its_job_server_and_ccache(tmp_path, build):
    harness.require("ccache")
    rules = "main: main.o m.o\n\t+$(CC) $(CFLAGS) -flto=jobserver $^ -o $@\n-include *.d\n"
    write(project := tmp_path / "my project", {**SOURCES, "Makefile": rules})
    command = ["make", "-j2", "CC=ccache loopwright-cc", "CFLAGS=-O2 -Wall -Werror -flto -MMD -MP"]
    assert build(project, *command, CCACHE_DIR=str(tmp_path / "ccache")).stderr == ""
    assert runs_fast(project / "main").output == "1"
    build(project, "make", "--question")


CMAKE = """
cmake_minimum_required(VERSION 3.16)
project(p C)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
add_library(product STATIC m.c helper.c)
target_precompile_headers(product PRIVATE common.h)
add_executable(main main.c)
target_link_libraries(main product)
"""


@pytest.mark.parametrize(
    ("option", "env"),
    [
        ("-GUnix Makefiles", {"CC": "loopwright-cc"}),
        ("-GNinja", {"CC": "clang-19", "CMAKE_C_COMPILER_LAUNCHER": "loopwright-cc"}),
    ],
    ids=["as the compiler", "as clang's launcher"],
)
def test_cmake_with_lto_and_a_precompiled_header(tmp_path, build, option, env):
    harness.require(*(("ninja", "clang-19", "llvm-ar-19") if "Ninja" in option else ()))
    sources = {
        "common.h": "#define SCALE 2\n",
        "m.c": "#ifndef SCALE\n#define SCALE 0\n#endif\n" + PRODUCT.replace("+=", "+= SCALE *"),
        "helper.c": "int helper(void) { return SCALE; }",
        "main.c": program('int helper(void); printf("%d %d", c[0] > 0, helper());', head=DECLARATIONS),
    }
    write(project := tmp_path / "my project", {**sources, "CMakeLists.txt": CMAKE})
    build(project, "cmake", option, "-B", "out", "-DCMAKE_BUILD_TYPE=Release", **env)
    build(project, "cmake", "--build", "out")
    assert runs_fast(project / "out/main").output == "1 2"


MESON = """
project('p', 'c', default_options: ['warning_level=3', 'werror=true', 'c_std=c11', 'buildtype=debugoptimized'])
assert(meson.get_compiler('c').sizeof('char') == 1)
executable('main', 'main.c', link_with: shared_library('product', 'm.c'))
"""


def test_meson_with_a_shared_library(tmp_path, build):
    harness.require("ninja")
    write(project := tmp_path / "my project", {**SOURCES, "meson.build": MESON})
    build(project, "meson", "setup", "out", CC="loopwright-cc")
    build(project, "ninja", "-C", "out")
    assert runs_fast(project / "out/main").output == "1"


AUTOTOOLS = {
    "configure.ac": "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nLT_INIT\nAC_OUTPUT([Makefile])\n",
    "Makefile.am": "lib_LTLIBRARIES = libproduct.la\nlibproduct_la_SOURCES = m.c\n"
    "libproduct_la_LDFLAGS = -no-undefined -export-symbols-regex multiply\n"
    "bin_PROGRAMS = main\nmain_LDADD = libproduct.la\n",
}


def test_autotools_with_libtool(tmp_path, build):
    harness.require("automake", "libtoolize")
    write(project := tmp_path / "project", {**SOURCES, **AUTOTOOLS})
    build(project, "autoreconf", "--install")
    assert "dependency style of loopwright-cc... gcc3" in build(project, "./configure", "CC=loopwright-cc").stdout
    build(project, "make")
    assert runs_fast(project / "main").output == "1"
