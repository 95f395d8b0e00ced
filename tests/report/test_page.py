"""The page of `--html`, as a browser shows it."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path

import pytest
from browser import choose, chromium, line
from cli.commands import PRODUCT, loopwright, program, write
from playwright.sync_api import expect

from loopwright.optimiser.findings import Finding
from loopwright.report.page import picture
from loopwright.report.page.document import document_of
from loopwright.report.page.listing import coloured
from loopwright.source.syntax import Span

HELPER = """\
static double inner(int n, const double *x, const double *y) {
    double sum = 0;
    for (int k = 0; k < n; k++)
        sum += x[k] * y[k];
    return sum;
}
"""
SOURCE = f"""\
{PRODUCT}#include "inner.h"
void log_row(int);
void apply(int n, const double *a, const double *x, double *y) {{
    for (int i = 0; i < n; i++) y[i] = inner(n, a + i * n, x);
}}
void chain(int n, double *a) {{
    for (int i = 2; i < n; i++) a[i] = a[i - 2] * a[i - 2];
}}
void noisy(int n, double *a) {{
    for (int i = 0; i < n; i++) {{ a[i] = 0; log_row(i); }}
}}
void skewed(int n, const double *a, const double *b, double *c) {{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[i * n + j];
}}
"""
MARKUP = "</script><img src=x onerror=\"document.title='taken'\"><!--<script>$data ${policy} &amp;"


@pytest.fixture(scope="module")
def page():
    with chromium() as tab:
        yield tab


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    write(folder, {"a.c": SOURCE, "inner.h": HELPER})
    done = loopwright(folder, "explain", "a.c", "--html", "a.html", "--json", "--rdf", "a.ttl")
    assert len(json.loads(done.stdout)["loops"]) == 6
    assert "gemm" in (folder / "a.ttl").read_text()
    return (folder / "a.html").as_uri()


def test_an_optimised_loop_shows_concepts_dependences_guard_and_code(page, report):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report)
    details = choose(page, "multiply")
    expect(details.locator(".tree .chip")).to_have_text(["gemm", "gemv", "dot", "reduction"])
    expect(details.locator(".steps")).to_contain_text("gemm runs on BLAS")
    expect(details.locator(".freedom")).to_have_text(["free", "free", "reduction"])
    expect(details.locator(".guard")).to_contain_text(re.compile(r"n is at least \d+\..*c does not overlap a or b\."))
    expect(page.locator("#generated")).to_contain_text("The loops of multiply()")
    expect(line(page, 3).locator(".chip")).to_have_text("gemv")
    expect(line(page, 3).locator(".code-k")).to_contain_text("for")
    expect(line(page, 5).locator(".bars i")).to_have_count(4)
    assert requests == [report]


def test_an_inlined_helper_is_coloured_in_its_header(page, report):
    page.goto(report)
    choose(page, "apply").locator(".tree").get_by_role("button", name="of inner.h").last.click()
    expect(page.locator("#source-name")).to_have_text("inner.h")
    expect(line(page, 4)).to_contain_class("concept chosen")


def test_refusals_show_the_culprit_the_hint_and_the_blocker(page, report):
    page.goto(report)
    expect(choose(page, "noisy")).to_contain_text("Hint: ")
    expect(line(page, 16).locator("mark")).to_have_text("log_row(i)")
    expect(line(page, 16).locator(".chip")).to_have_text("unknown-call")
    expect(page.locator("#generated-pane")).to_be_hidden()
    line(page, 13).click()
    blocker = "This blocks it: a is written at line 13 and read at line 13, 2 iterations later."
    expect(page.locator(".blocker")).to_have_text(blocker)
    expect(choose(page, "skewed")).to_contain_text("Close to gemm: b is indexed by i and j")


def test_the_keyboard_filters_and_steps_and_the_address_keeps_the_loop(page, report):
    page.goto(report)
    page.keyboard.press("/")
    page.keyboard.type("a.c unknown")
    expect(page.locator(".entry .name")).to_have_text(["Overview", "noisy"])
    for key in ("Tab", "Tab", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator(".entry:focus")).to_contain_text("noisy")
    page.reload()
    expect(page.locator("#details h2")).to_contain_text("noisy")
    page.keyboard.press("k")
    expect(page.locator("#details h2")).to_contain_text("chain")


@pytest.mark.parametrize("width", [380, 800])
def test_a_narrow_window_needs_no_sideways_scrolling(page, report, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.goto(report)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator("#details").bounding_box()["width"] >= 300
    page.set_viewport_size({"width": 1400, "height": 900})


def test_hostile_text_stays_text(page, tmp_path):
    name = os.fsdecode(b"<img src=x onerror=alert(1)>'&\xff\xe2\x80\xae.c")
    lines = [
        f"\ufeff// {MARKUP}".encode(),
        "// \u2028 \u202e \x1b".encode(),
        b"void out(const char *);",
        b"void f(int n) {",
        b'\tfor (int i = 0; i < n; i++) /* caf\xe9 */ out("</script>");',
        "\tfor (int i = 0; i < n; i++) /* \U0001d465\u202e */ out(0);".encode(),
        b"}",
    ]
    (tmp_path / name).write_bytes(b"\r\n".join(lines))
    loopwright(tmp_path, "explain", name, "--html", "a.html")
    page.goto((tmp_path / "a.html").as_uri())
    expect(page.locator("#source .text")).to_have_count(7)
    assert page.locator("#source .text").all_text_contents()[:2] == [f"// {MARKUP}", "// ⟨U+2028⟩ ⟨U+202E⟩ ⟨U+001B⟩"]
    assert line(page, 5).locator(".text").text_content().startswith("\tfor (int i = 0; i < n; i++) /* café */")
    marked = ["".join(line(page, n).locator("mark").all_text_contents()) for n in (5, 6)]
    assert marked == ['out("</script>")', "out(0)"]
    assert page.title() == "<img src=x onerror=alert(1)>'&⟨FF⟩⟨U+202E⟩.c · Loopwright"
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


@pytest.mark.parametrize(
    "text", ["", "}\n\n} @ `", "#if 0\nx", '"open\n/* open\n', 'R"(\n)" \\\n#define A \\', "struct\n"]
)
def test_colouring_keeps_every_character_on_its_line(text):
    lines = (each if isinstance(each, str) else "".join(run[1:] for run in each) for each in coloured(text, False))
    assert list(lines) == text.split("\n")


def test_run_charts_its_times(page, tmp_path):
    write(tmp_path, {"a.c": program()})
    report = json.loads(loopwright(tmp_path, "run", "a.c", "--html", "a.html", "--json").stdout)
    page.goto((tmp_path / "a.html").as_uri())
    expect(page.locator(".verdict.match")).to_contain_text("Results match")
    check = report["kernels"][0]["check"]
    widths = [each.bounding_box()["width"] for each in page.locator(".fill").all()[2:]]
    times = check["original_seconds"], check["optimized_seconds"]
    assert widths == pytest.approx([max(widths) * each / max(times) for each in times], abs=2.5)
    assert max(widths) > 100
    page.get_by_role("button", name="multiply, a.c:2").click()
    expect(page.locator("#details")).to_contain_text("1 of 1 call, run both ways")
    expect(page.locator(".guard")).to_be_visible()


def test_a_large_file_is_drawn_only_where_it_is_seen_and_its_loops_are_ranked(page, tmp_path, monkeypatch):
    monkeypatch.setattr(picture, "MOST_COLOURED", 1000)
    text = "for (;;) work();\n"
    (source := tmp_path / "a.c").write_text(text * 20_000)
    spans = [Span(source, n * len(text), (n + 1) * len(text) - 1, n + 1) for n in range(0, 20_000, 100)]
    findings = [Finding(each, f"f{each.line}", "declined", code="uncounted") for each in spans]
    findings[3] = replace(findings[3], seconds=0.5, share=0.25)
    findings[4] = replace(findings[4], seconds=1.5, share=0.75, own_seconds=0.0)
    findings[-1] = replace(findings[-1], seconds=1.2, share=0.6, own_seconds=1.0)
    (tmp_path / "a.html").write_bytes(document_of(picture.picture_of([source], findings)).html)
    page.goto((tmp_path / "a.html").as_uri())
    expect(page.locator(".caption")).to_have_text(["f19901, line 1990150%", "f301, line 30125%"])
    page.locator(".caption button").first.click()
    expect(line(page, 19901)).to_be_in_viewport()
    assert page.locator("#source .line").count() <= 400


def test_a_file_without_loops_is_shown(page, tmp_path):
    (source := tmp_path / "a.c").write_text("int n;")
    (tmp_path / "a.html").write_bytes(document_of(picture.picture_of([source], [])).html)
    page.goto((tmp_path / "a.html").as_uri())
    expect(line(page, 1)).to_have_text("int n;")
    expect(page.locator("#details")).to_contain_text("No loops found")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["explain", "a.c", "--html", "sizes.def"], "is an input"),
        (["explain", "a.c", "--html", "loopwright.toml"], "is an input"),
        (["explain", "--html", "other.c", "a.c"], "is a source file"),
        (["explain", "a.c", "--html", "out", "--rdf", "./out"], "both name"),
        (["run", "a.c", "--html", "data.txt", "--", "data.txt"], "is an input"),
    ],
)
def test_no_input_is_overwritten(tmp_path: Path, words, cause):
    files = {"a.c": '#include "sizes.def"\n', "sizes.def": "int n;\n", "other.c": "int m;\n", "data.txt": "1\n"}
    write(tmp_path, files := files | {"loopwright.toml": "format = 1\n"})
    assert cause in loopwright(tmp_path, *words, status=2).stderr
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == files
