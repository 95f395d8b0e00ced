/* The machine's energy as a counter for spans. */
#ifndef LOOPWRIGHT_ENERGY_H
#define LOOPWRIGHT_ENERGY_H

#include "lw_measure.h"
#include "lw_sensors.h"

struct lw_shared_meter {
    char lw_lock, lw_is_open;
    lw_energy lw_meter;
};
LW_SHARED struct lw_shared_meter lw_the_meter;

static __inline__ double lw_joules(const char **lw_why) {
    double lw_total = 0;
    LW_LOCK(lw_the_meter.lw_lock) {}
    if (!lw_the_meter.lw_is_open) lw_energy_open(&lw_the_meter.lw_meter, NULL);
    lw_the_meter.lw_is_open = 1;
    if (!lw_energy_read(&lw_the_meter.lw_meter, &lw_total)) *lw_why = lw_the_meter.lw_meter.unavailable;
    LW_UNLOCK(lw_the_meter.lw_lock);
    return lw_total;
}

#endif
