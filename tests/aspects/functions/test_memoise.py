import pytest
from refusals import defined, refused
from weaving import Bench

from loopwright.aspects import catalogue  # noqa: F401

PURE = r"""
#include <math.h>
#include <pthread.h>
#include <stdio.h>
typedef struct { long low, high; } halves;
static const double weights[] = {0.5, 2};
static int base = 3;
static double square(double x) { double t[1] = {x}; return t[0] * x; }
double inverse(double x, char k) { return weights[k] / x + sqrt(square(base)); }
halves split(long n) { halves h = {n * 3, -n}; return h; }
int one(void) { return 1; }
static void *work(void *wrong) {
    for (long i = 0; i < 20000; i++) {
        halves h = split(i % 7);
        *(int *)wrong += h.low != i % 7 * 3 || h.high != -(i % 7);
    }
    return 0;
}
int main(void) {
    pthread_t threads[3];
    int wrong[3] = {0};
    for (int k = 0; k < 3; k++) pthread_create(&threads[k], 0, work, &wrong[k]);
    for (int k = 0; k < 3; k++) pthread_join(threads[k], 0), printf("%d ", wrong[k]);
    for (int k = 0; k < 4; k++) printf("%g %g %g %d\n", inverse(0.0, 0), inverse(-0.0, 0), inverse(2, k % 2), one());
}
"""


@pytest.mark.parametrize("name", ["main.c", "main.cpp"])
def test_results_stay_the_same_in_tiny_shared_tables(tmp_path, name):
    bench = Bench(tmp_path, PURE, name=name)
    for function, entries in {"inverse": 1, "one": 1, **({"split": 2} if name == "main.c" else {})}.items():
        defined(bench, function).memoise(entries)
    assert bench.run("-O2", "-Werror") == Bench(tmp_path / "plain", PURE, name=name).run()


def test_recursive_calls_use_the_table(tmp_path):
    source = """
    #include <stdio.h>
    long fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
    int main(void) { printf("%ld", fib(25)); }
    """
    bench = Bench(tmp_path, source)
    defined(bench, "fib").memoise()
    defined(bench, "fib_uncached").body.insert_begin('printf(".");')
    output = bench.run()
    assert output.strip(".") == "75025" and output.count(".") < 60


IMPURE = r"""
#include <errno.h>
#include <math.h>
int open_to_all, unseen(int);
static int total;
static volatile int port;
static void add(int k) { total += k; }
int writes(int k) { add(k); return k; }
int reads(int k) { return k + total; }
int exposed(int k) { return k + open_to_all; }
int polls(int k) { return k + port; }
int calls(int k) { return unseen(k); }
int remembers(int k) { static int last; int old = last; last = k; return old; }
int points(const int *p) { return *p; }
double fails(double x) { return log(x); }
int failed(void) { return errno; }
void nothing(int k) {}
int counts(int k) { static int n; return __atomic_add_fetch(&n, k, __ATOMIC_RELAXED); }
"""


@pytest.mark.parametrize(
    ("name", "cause"),
    {
        "writes": ":7: `writes` is not pure: it writes `total`",
        "reads": "reads `total`, which may change",
        "exposed": "reads `open_to_all`",
        "polls": "volatile `port`",
        "calls": "calls `unseen`",
        "remembers": "writes `last`",
        "points": "cannot be a key",
        "fails": "errno",
        "counts": "__atomic_add_fetch",
        "nothing": "returns `void`",
    }.items(),
)
def test_refusals(tmp_path, name, cause):
    bench = Bench(tmp_path, IMPURE)
    refused(bench, cause, defined(bench, name).memoise)
