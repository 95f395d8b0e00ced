// expect: parallel
// hot: scale_all
// The guard compares every pair of these, which is a very long test.
#include "../case.h"

#define N 3000
#define EIGHT(DO, p) DO(p##0) DO(p##1) DO(p##2) DO(p##3) DO(p##4) DO(p##5) DO(p##6) DO(p##7)
#define EACH(DO) EIGHT(DO, a) EIGHT(DO, b) EIGHT(DO, c) EIGHT(DO, d)
#define DECLARE(name) double name[N];
#define SCALE(name) name[i] = x[i] * sizeof #name + i;
#define SHOW(name) show(#name, name, N);
EACH(DECLARE)

void scale_all(const double *x) {
    for (int i = 0; i < N; i++) {
        EACH(SCALE)
    }
}

int main(void) {
    scale_all(doubles(N));
    EACH(SHOW)
    return 0;
}
