// expect: same
// declined: already-parallel not-rewritable
// flags: -fopenmp
// Each of these gives another answer on one thread than on the four that it asks for, or would lose its threads.
#include "../case.h"

enum { N = 4000 };
static int own, *scattered;
#pragma omp threadprivate(own)
static _Thread_local int also_own;
static int calls;
static int four(void) { return calls++, 4; }
#define FOUR four()
#define ADD_ALL(a) total = 1; _Pragma("omp parallel for reduction(+ : total)") for (int i = 0; i < N; i++) total += a[i]

void counted(int *a) {
    int k = 0;
#pragma omp parallel for firstprivate(k) num_threads(4) schedule(static)
    for (int i = 0; i < N; i++) a[i] = k++;
}

void counted_in_team(int *a) {
#pragma omp parallel num_threads(4)
    {
        int k = 0;
#pragma omp for schedule(static)
        for (int i = 0; i < N; i++) a[i] += k++;
    }
}

void counted_through_a_pointer(int *a) {
#pragma omp parallel num_threads(4)
    {
        int k = 0, *next = &k;
#pragma omp for schedule(static)
        for (int i = 0; i < N; i++) a[i] += (*next)++;
    }
}

int each_thread_adds(const int *a) {
    int total = 0;
#pragma omp parallel num_threads(4) reduction(+ : total)
    for (int i = 0; i < N; i++) total += a[i];
    return total;
}

int nested(const int *a) {
    int total = 0;
#pragma omp parallel num_threads(4) reduction(+ : total)
#pragma omp parallel
#pragma omp for reduction(+ : total)
    for (int i = 0; i < N; i++) total += a[i];
    return total;
}

static int mine(void) { return also_own; }

void per_thread(int *a) {
    own = 5, also_own = 6;
#pragma omp parallel for num_threads(4) schedule(static)
    for (int i = 0; i < N; i++) a[i] += own;
    puts("and through a helper");
#pragma omp parallel for num_threads(4) schedule(static)
    for (int i = 0; i < N; i++) a[i] += mine();
}

void clause_with_effect(int *a) {
#pragma omp parallel for num_threads(FOUR)
    for (int i = 0; i < N; i++) a[i] += 1;
}

static void orphan(int *a) {
#pragma omp for
    for (int i = 0; i < N; i++) a[i] += i;
}

void shared_further_out(int *a) {
#pragma omp parallel num_threads(4)
    for (int t = 0; t < 3; t++) orphan(a);
}

int one_macro(const int *a) {
    int total;
    for (int t = 0; t < 3; t++) { ADD_ALL(a); }
    return total;
}

void permuted(int *a) {
#pragma omp parallel for
    for (int i = 0; i < N; i++) a[scattered[i]] += i;
}

int main(void) {
    int *a = integers(N, 9);
    scattered = integers(N, 1);
    for (volatile int i = 0; i < N; i++) scattered[i] = i * 7 % N;
    counted(a), counted_in_team(a), per_thread(a), clause_with_effect(a), shared_further_out(a), permuted(a);
    counted_through_a_pointer(a);
    show_integers("a", a, N);
    printf("%d %d %d %d\n", each_thread_adds(a), nested(a), one_macro(a), calls);
    return 0;
}
