/* What inspectors saw. It stands, as do the patterns that were searched for, while nothing `watched` is written. */

#define MOST_RECALLED 32

static struct {
    inspection all[MOST_RECALLED];
    unsigned made;
    stretches watched;
} recalled;

RARE static void forget_recalled(void) {
    for (inspection *old = recalled.all; old < recalled.all + MOST_RECALLED; old++)
        if (!old->pending) old->site = NULL;
    drop_list(&recalled.watched);
    drop_searched_patterns();
}

RARE static void watch_area(addresses area) {
    replace_list(&recalled.watched, united(recalled.watched, JUST(area)));
}

static void note_write(addresses area) {
    if (meets_any(recalled.watched, area)) forget_recalled();
}

PUBLIC RARE int lw_recall_parts(const lw_parts_offer *offer, const long *key, int keys, long *seen, int count) {
    size_t key_bytes = (size_t)keys * sizeof *key;
    for (const inspection *old = recalled.all; old < recalled.all + MOST_RECALLED; old++)
        if (old->site == offer->site && !old->pending && old->keys == keys && old->count == count &&
            (!keys || !memcmp(old->words, key, key_bytes))) {
            memcpy(seen, old->words + keys, (size_t)count * sizeof *seen);
            return 1;
        }
    if (offer->inspects) read_from_parts(), bring_all_back();
    if (keys + count > INSPECTION_WORDS) return 0;
    inspection *made = &recalled.all[recalled.made++ % MOST_RECALLED];
    *made = (inspection){.site = offer->site, .pending = seen, .keys = keys, .count = count};
    if (keys) memcpy(made->words, key, key_bytes);
    return 0;
}

RARE static void settle_recalled(int is_kept) {
    for (inspection *made = recalled.all; made < recalled.all + MOST_RECALLED; made++) {
        if (!made->pending) continue;
        if (is_kept) memcpy(made->words + made->keys, made->pending, (size_t)made->count * sizeof(long));
        else made->site = NULL;
        made->pending = NULL;
    }
}
