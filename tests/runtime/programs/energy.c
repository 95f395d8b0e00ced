/* Opens a meter under the root that is given, if any, and prints a reading for each line of input. */
#include <stdio.h>

#include "sensors.h"

int main(int count, char **arguments) {
    lw_energy meter;
    lw_energy_open(&meter, count > 1 ? arguments[1] : NULL);
    do {
        double joules;
        if (lw_energy_read(&meter, &joules))
            printf("%.6f\n", joules);
        else
            printf("unavailable: %s\n", meter.unavailable);
        fflush(stdout);
    } while (getchar() != EOF);
    return 0;
}
