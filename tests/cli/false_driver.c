/* Answers `doctor` as NVIDIA's driver would for one card, or crashes. */
#include <stdlib.h>
#include <string.h>

int cuInit(unsigned flags) { return getenv("CRASH") ? abort(), 1 : 0; }
int cuDriverGetVersion(int *version) { return *version = 12040, 0; }
int cuDeviceGetCount(int *count) { return *count = 1, 0; }
int cuDeviceGet(int *device, int number) { return *device = number, 0; }
int cuDeviceGetName(char *name, int room, int device) { return strcpy(name, "Card [red]"), 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) { return *value = attribute == 75 ? 8 : 6, 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { return *bytes = 24UL << 30, 0; }
