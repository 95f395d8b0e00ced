/* Carries exchanges out, and keeps the parts' data through a hold: the host's uses of memory are exchanges too. */

#define MOST_SMALL_TOUCHES 32 /* between kernels; the next fetches more, since the host is probably in a loop */
#define FETCHED_AROUND (64L << 10)
#define MOST_RECALLED 32

/* What inspectors saw. It stands, as do the patterns that were searched for, while nothing `watched` is written. */
static struct {
    inspection all[MOST_RECALLED];
    unsigned made;
    stretches watched;
    stretches readable; /* found to be so during this hold */
} recalled;

RARE static void forget_recalled(void) {
    for (inspection *old = recalled.all; old < recalled.all + MOST_RECALLED; old++)
        if (!old->pending) old->site = NULL;
    drop_list(&recalled.watched);
    drop_searched_patterns();
}

static void note_write(addresses area) {
    if (meets_any(recalled.watched, area)) forget_recalled();
}

/* Returns whether it must be released. If another thread has dismissed the workers, the process is about to end. */
static int insist_on_network(void) {
    if (LOAD(transport.user) == thread_id()) return 0;
    for (long limit = 0; !take_network(); doze())
        if (nanoseconds() > (limit = limit ? limit : nanoseconds() + 10 * SECOND))
            fail_job("the other ranks have left with results that the program needs");
    return 1;
}

/* The step's own shares run too, unless the host is to run it. */
static void carry_out(exchange *next, const pattern *step, const void *frame) {
    char *at[sharing.count + 1];
    share_call call = {step->is_alone ? NULL : step->step, frame, at, 0};
    for (int n = 0; call.step && n < sharing.count; n++) at[n] = (char *)sharing.arrays[n].base;
    sharing.tally->bytes_to_device += next->scattered;
    sharing.tally->bytes_from_device += next->gathered;
    sharing.tally->bytes_exchanged += next->passed;
    if (!call.step && !next->has_moves) return;
    if (sharing.company == AMONG_DEVICES) {
        crew.exchange = next, crew.call = call;
        set_crew_to(do_assignment);
        return;
    }
    int was_taken = insist_on_network();
    order_step(next, call.step, frame);
    do_as_rank(&next->assignments[0], &call, has_devices());
    if (was_taken) release_network();
}

static void use_on_host(addresses area, lw_need_kind kind, int drops) {
    if (kind != LW_READS) note_write(area);
    if (!size_of(area) || (has_to_itself(area, kind != LW_READS) && !(drops && has_devices()))) return;
    KEEP_ERRNO;
    long started = nanoseconds();
    const pattern *use = pattern_of_use(area, kind, drops);
    exchange *next = advance(use, NULL);
    carry_out(next, use, NULL);
    if (sharing.offer) return;
    if (next->has_moves) charge_host((double)next->busiest);
    sharing.tally->nanoseconds += nanoseconds() - started;
}

#define ALL_MEMORY ((addresses){1, (uintptr_t)LW_HIGHEST})

/* The parts lose all that they have of it, having returned it if it `is_wanted`. */
static void take_back(addresses area, int is_wanted) {
    use_on_host(area, is_wanted ? LW_CLAIMS : LW_FILLS, size_of(area) >= LEAST_HELD);
    if (meets_any(recalled.readable, area)) replace_list(&recalled.readable, minus(recalled.readable, JUST(area)));
}

static int has_hidden_arrays(void) { return distributed.areas.count && !distributed.is_exposed; }

static void use_unless_hidden(addresses area, lw_need_kind kind, int drops) {
    if (!has_hidden_arrays()) {
        use_on_host(area, kind, drops);
        return;
    }
    LOCAL visible = minus(JUST(area), distributed.areas);
    FOR_EACH_IN(it, visible) use_on_host(it->area, kind, drops);
}

static void set_holding(int is_holding) {
    ADD(lw_held, is_holding - sharing.is_holding);
    sharing.is_holding = is_holding;
    sharing.touches = 0;
    if (!is_holding) forget_recalled(), drop_list(&recalled.readable);
}

RARE static void take_all_back(void) {
    KEEP_ERRNO;
    if (has_hidden_arrays()) {
        use_unless_hidden(ALL_MEMORY, LW_CLAIMS, 1);
        set_holding(0);
        return;
    }
    int were_used = directory.now->size > 0 || sharing.is_holding;
    use_on_host(ALL_MEMORY, LW_READS, 0);
    if (were_used && sharing.company == AMONG_DEVICES) set_crew_to(leave_hold);
    if (were_used && sharing.company == AMONG_RANKS_WITH_DEVICES) {
        int was_taken = insist_on_network();
        give_order(&(order){.kind = RELEASE}, sizeof(order));
        if (was_taken) release_network();
    }
    clear_directory();
    set_holding(0);
}

/* ---- For `device/holds.c`. A kernel looks after its own memory ---- */

static int are_parts_holding(void) { return is_leader && sharing.is_holding && !sharing.offer && !process.forked; }

static void release_parts(void) {
    if (are_parts_holding()) take_all_back();
    if (is_leader && !sharing.offer) close_accounts();
}

static void read_from_parts(void) {
    if (are_parts_holding()) use_unless_hidden(ALL_MEMORY, LW_READS, 0);
}

static void touch_in_parts(addresses area, int may_write) {
    if (!are_parts_holding()) return;
    if (!has_to_itself(area, may_write) && ++sharing.touches > MOST_SMALL_TOUCHES) {
        uintptr_t reach = (uintptr_t)FETCHED_AROUND << lw_min(sharing.touches - MOST_SMALL_TOUCHES, 24);
        area = (addresses){area.first > reach ? area.first - reach : 1, area.end + reach};
    }
    use_unless_hidden(area, may_write ? LW_CLAIMS : LW_READS, 0);
}

static void free_in_parts(addresses block) {
    if (are_parts_holding()) take_back(block, 0);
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
        if (made->pending && is_kept) memcpy(made->words + made->keys, made->pending, (size_t)made->count * sizeof(long));
        else if (made->pending) made->site = NULL;
        made->pending = NULL;
    }
}
