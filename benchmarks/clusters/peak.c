/* peak PROGRAM ARGS...   runs one rank, and if it is a worker prints the most memory that it had resident. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int is_positive(const char *variable) { return getenv(variable) && atoi(getenv(variable)) > 0; }

int main(int argc, char **argv) {
    struct rusage usage;
    int status;
    pid_t child = argc > 1 ? fork() : -1;
    if (child == 0) {
        execv(argv[1], argv + 1);
        perror(argv[1]);
        return 127;
    }
    if (child < 0 || wait4(child, &status, 0, &usage) < 0)
        return 1;
    if (is_positive("OMPI_COMM_WORLD_RANK") || is_positive("PMI_RANK") || is_positive("PMIX_RANK"))
        fprintf(stderr, "worker_bytes %ld\n", usage.ru_maxrss * 1024);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
