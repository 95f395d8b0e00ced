/* What the environment and the compiled code say about devices. */

static struct {
    int is_read, has_insisting_offers;
    long allowed;  /* LOOPWRIGHT_DEVICES, or -1 */
    long asked;    /* by the compiled code */
    long per_card; /* logical devices */
    long memory;
    int has_target;
    lw_target expected, counted;
} device_settings;

/* "512M" and the like, or no limit. */
RARE static long memory_setting(const char *name) {
    static const char units[] = "kmg";
    const char *value = setting(name);
    char *rest;
    if (!value) return LONG_MAX;
    long count = strtol(value, &rest, 10);
    const char *unit = *rest ? strchr(units, *rest | ' ') : NULL;
    if (rest != value && count >= 0 && (!*rest || (unit && !rest[1])))
        return lw_times(count, unit ? 1024L << 10 * (unit - units) : 1);
    say("%s is ignored: it takes bytes, or a whole number and K, M or G, not `%s`", name, value);
    return LONG_MAX;
}

RARE static long count_setting(const char *name, long least, long otherwise) {
    const char *value = setting(name);
    char *rest;
    if (!value) return otherwise;
    long count = strtol(value, &rest, 10);
    if (rest != value && !rest[strspn(rest, " \t\r\n")] && count >= least) return lw_min(count, MOST_DEVICES);
    say("%s is ignored: it takes a whole number from %ld on, not `%s`", name, least, value);
    return otherwise;
}

/* The caller holds records_lock. */
RARE static void read_device_variables(void) {
    const char *choice = setting("LOOPWRIGHT_DEVICE");
    device_choice = choice ? lasting_copy(choice) : NULL;
    device_settings.allowed = count_setting("LOOPWRIGHT_DEVICES", 0, -1);
    device_settings.per_card = count_setting("LOOPWRIGHT_LOGICAL_DEVICES", 1, 1);
    device_settings.memory = memory_setting("LOOPWRIGHT_DEVICE_MEMORY");
}

PUBLIC RARE void lw_insist(void) { STORE(device_settings.has_insisting_offers, 1); }

PUBLIC RARE void lw_ask_for_devices(long count) { raise_to(&device_settings.asked, lw_min(count, MOST_DEVICES)); }
