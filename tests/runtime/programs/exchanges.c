/* The run-time, and the table of exchanges.h. */
#include "loopwright.c"

#include "exchanges.h"

const struct exchanges inner = {
    devices_present, count_devices, use_device, device_speed, device_room, publish, outdate,
    (void *)publish_all, (void *)outdate_all, (void *)own_holdings, (void *)pass_from,
};
