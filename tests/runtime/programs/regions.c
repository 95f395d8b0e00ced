/* Kernels in a program with OpenMP regions of its own. The tests set OMP_NUM_THREADS=4, unless they say otherwise. */
#include "workload.h"

#include <omp.h>

CASE(in_a_region) {
#pragma omp parallel
    work(&desks[omp_get_thread_num()]);
}

CASE(in_tasks) {
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 8; i++)
#pragma omp task untied
        work(&desks[i]);
}

CASE(in_a_region_of_one) {
#pragma omp parallel num_threads(1)
    work(&desks[0]);
}

CASE(between_regions) {
    int threads = 0;
    omp_set_num_threads(3);
    for (int round = 0; round < 3; round++) {
#pragma omp parallel
#pragma omp master
        threads = count_threads();
        work(&desks[0]);
        EXPECT(omp_get_dynamic() || count_threads() == threads);
    }
}

CASE(with_the_default_team) { work(&desks[0]); }

CASE(in_a_child_of_a_region) {
#pragma omp parallel
    usleep(1);
    if (in_child()) work(&desks[0]), exit(0);
}
