/* Prints a rank's share of a made-up node: share OWN-PROCESSORS QUOTA LAUNCHER'S-ID LAUNCHER'S-PROCESSORS. */
#define syscall pretend
#include "loopwright.c"
#undef syscall

long syscall(long number, ...);
static long own, launchers_id, launchers;

long pretend(long number, ...) {
    long given[4];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < COUNT(given); i++) given[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number != SYS_sched_getaffinity) return syscall(number, given[0], given[1], given[2], given[3]);
    for (long n = 0; n < (given[0] == launchers_id ? launchers : own); n++) CPU_SET(n, (cpu_set_t *)given[2]);
    return sizeof(cpu_set_t);
}

int main(int count, char **arguments) {
    if (count != 5) return 1;
    own = atol(arguments[1]), launchers_id = atol(arguments[3]), launchers = atol(arguments[4]);
    return printf("%ld\n", fair_share(own, atol(arguments[2]))) < 0;
}
