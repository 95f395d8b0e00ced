/* expect: parallel */
/* hot: halve */
/* flags: -std=c89 -pedantic-errors -pthread */
/* Every way out of a hold, and into other code, finds the program's memory current. */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#define N 4000
static double v[N], w[N];
static jmp_buf escape;

static void halve(int n, double *a)
{
    int i;
    for (i = 0; i < n; i++) a[i] = 0.5 * a[i] + i;
}

static void report(void) { printf("%.12e %.12e\n", v[1], v[N - 1]); }
static void *on_a_thread(void *to)
{
    int t;
    for (t = 0; t < 3; t++) {
        halve(N, (double *)to);
        ((double *)to)[1] += rand() < 0;
    }
    return NULL;
}

static int until(int way, void (*callback)(void))
{
    int t;
    pthread_t thread;
    for (t = 0;; t++) {
        halve(N, v);
        v[1] += t + (rand() < 0);
        if (t < 2) continue;
        switch (way) {
        case 0: return t;
        case 1: goto out;
        case 2: longjmp(escape, 1);
        case 3: callback(); break;
        case 4:
            pthread_create(&thread, NULL, on_a_thread, v);
            on_a_thread(w);
            pthread_join(thread, NULL);
            break;
        default: exit(0);
        }
        if (t == 4) break;
    }
out:
    report();
    return t;
}

static void from_the_middle(int t)
{
    if (t) goto middle;
    while (t < 3) {
        halve(N, v);
    middle:
        printf("%d %.12e\n", t++, v[2]);
    }
}

static double cycle(int n, double *a)
{
    double before = a[n - 1];
    halve(n, a);
    a[0] = n > 500 ? cycle(n / 2, a) : 1;
    halve(n, a);
    return before + a[n - 1];
}

static void in_part(int leaves)
{
    double first = cycle(N, v), second = cycle(N, w);
    if (leaves) goto end;
    halve(N, v);
    first += second;
end:
    report();
}

int main(void)
{
    volatile int way;
    atexit(report);
    from_the_middle(0);
    from_the_middle(1);
    in_part(0);
    in_part(1);
    for (way = 0;; way++) {
        if (!setjmp(escape)) until(way, report);
        report();
    }
}
