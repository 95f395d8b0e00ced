"""SingleDeclarator, StructAssignmentDecomposition and native_type."""

from refusals import defined, refused, unchanged
from weaving import Bench

from loopwright.aspects import catalogue, model  # noqa: F401

SOURCE = r"""
#include <stdio.h>
typedef struct { int x, y; } point;
typedef struct link { struct link *next; point at; } link;
int main(void) {
    static const int one = 1, *to_one = &one, pair[2] = {2, 3};
    point a = {1, 2}, b, row[2] = {{3, 4}, {5, 6}};
    link last = {0, {7, 8}}, first = {&last, {0, 0}};
    int k = 0;
    for (int i = 0, j = 1; i < j; i++) b = a;
    a = row[k++];
    first = *first.next;
    printf("%d %d %d %d %d %d", *to_one + pair[1], b.y, a.y, k, first.at.y, (int)sizeof k);
}
"""


def test_statements_are_taken_apart_where_that_means_the_same(tmp_path):
    bench = Bench(tmp_path, SOURCE)
    for action in "SingleDeclarator", "StructAssignmentDecomposition":
        model.perform(defined(bench, "main"), action)
    for piece in "static const int *to_one", "b.y = a.y;", "int i = 0, j = 1;", "a = row[k++];", "= *first.next;":
        assert piece in bench.text()
    assert unchanged(bench) == "4 2 4 1 8 4"
    model.assign(bench.one("function.vardecl:k"), "native_type", "short")
    assert bench.run() == "4 2 4 1 8 2"


def test_a_loop_header_keeps_one_type(tmp_path):
    bench = Bench(tmp_path, SOURCE)
    counter = next(each for each in bench.root.descendants("vardecl") if each.name == "j")
    refused(bench, "must share one type", model.assign, counter, "native_type", "long")
