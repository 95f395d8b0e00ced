/* What the run-time gives its parts. It is all static, so fleet.c reaches it through `exchanges.c`. */
#include "device.h"

typedef struct { const void *first, *end; } byte_range;

extern const struct exchanges {
    int (*devices_present)(lw_target), (*count_devices)(lw_target);
    void (*use_device)(int);
    double (*device_speed)(void);
    long (*device_room)(void);
    void (*publish)(const char *, long), (*outdate)(const char *, long);
    void (*publish_all)(const byte_range *, long), (*outdate_all)(const byte_range *, long);
    const void *(*own_holdings)(void);
    long (*pass_from)(const void *, const byte_range *, long);
} inner;
