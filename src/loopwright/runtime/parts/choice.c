/* Whether sharing a call pays. As for one device, a model decides and never a clock; see `device/choice.c`.
 *
 * Formulas give what the parts would save in computing, and the rehearsal what their messages would cost. In a hold,
 * calls stay whole while the savings that they forgo add up to the price of spreading the data.
 */

#define MESSAGE_SECONDS 2e-6 /* for each level of a broadcast's tree */
#define NETWORK_RATE 4e9     /* bytes a second, into and out of one rank */
#define CREW_SECONDS 30e-6   /* for a step, with its wait for the devices */
#define REHEARSED_STEPS 64   /* the rest are taken to cost what the last half of these did */

static const char too_little_to_share[] = "too little work to share";
static const char messages_cost_more[] = "moving the data would cost more than sharing saves";

static struct {
    double rent, balance; /* the latter is what sharing has gained since the data was spread */
    double reluctance;    /* grows each time that has come to a loss */
    struct { const lw_site *site; lw_parts_cost cost; double price; } quoted[16];
    unsigned quotes;
} accounts = {.reluctance = 1};

static struct { int is_on; long steps; double seconds, late_seconds; const char *objection; } rehearsal;

RARE static double seconds_on_processor(double work, double blocked, double traffic) {
    double threads = lw_threads();
    return larger(larger(work - blocked, 0) / threads / THREAD_WORK, traffic / smaller(threads * THREAD_TRAFFIC, MEMORY_TRAFFIC)) +
           blocked / threads / THREAD_ROUTINE_WORK;
}

RARE static double seconds_on_device(const lw_parts_cost *cost) {
    return larger(larger(cost->shared_work - cost->blocked_in_shares, 0) / DEVICE_WORK, cost->traffic / DEVICE_TRAFFIC) +
           cost->blocked_in_shares / DEVICE_ROUTINE_WORK;
}

/* In seconds, if the data is already where it is needed. */
RARE static double gross_saving(const lw_parts_offer *offer, int parts) {
    const lw_parts_cost *cost = &offer->cost;
    double whole = seconds_on_processor(cost->shared_work + cost->serial_work, cost->blocked_when_whole, cost->traffic);
    double shares = seconds_on_processor(cost->shared_work, cost->blocked_in_shares, cost->traffic);
    double serial = cost->serial_work / THREAD_WORK, for_a_step = 0;
    if (offer->among & LW_RANKS) for_a_step = 2 * MESSAGE_SECONDS * (double)(64 - __builtin_clzl((unsigned long)parts));
    if (offer->among & LW_DEVICES) shares = seconds_on_device(cost), for_a_step += CREW_SECONDS;
    if (offer->among & LW_DEVICES && !offer->streams) whole = smaller(whole, shares + serial + cost->steps * LAUNCH_SECONDS);
    return whole - shares / parts - serial - cost->steps * for_a_step;
}

static double seconds_to_move(double bytes) { return bytes / (sharing.company == AMONG_DEVICES ? COPY_RATE : NETWORK_RATE); }

RARE static void rehearse(double bytes) {
    rehearsal.seconds += seconds_to_move(bytes);
    if (rehearsal.steps > REHEARSED_STEPS / 2) rehearsal.late_seconds += seconds_to_move(bytes);
}

RARE static double rehearsed_price(void) {
    double unrehearsed = (double)lw_max(rehearsal.steps - REHEARSED_STEPS, 0);
    return rehearsal.seconds + unrehearsed * rehearsal.late_seconds / (REHEARSED_STEPS / 2);
}

static int keeps_parts(const lw_parts_offer *offer) {
    return holder.state == HOLDING && holder.is_counted && !holder.is_streaming && !offer->site->checking && !offer->streams;
}

static int must_share(const lw_parts_offer *offer) { return process.forcing || (offer->insists && offer->among == LW_DEVICES); }

/* Whether a saving, with the rent so far, meets a price that later calls would not pay again. */
RARE static int repays(double saving, double price, int may_wait) {
    if (saving >= price) return 1;
    if (!may_wait || saving <= 0) return 0;
    if (accounts.rent + saving < price * accounts.reluctance) return accounts.rent += saving, 0;
    accounts.rent = 0;
    return 1;
}

static void settle_balance(void) {
    if (accounts.balance) accounts.reluctance = accounts.balance < 0 ? 2 * accounts.reluctance : 1;
    accounts.balance = 0;
}

/* Spares a call the guard and the rehearsal, where one like it has just shown them to be in vain. */
RARE static const char *weigh_formulas(const lw_parts_offer *offer, int parts) {
    double saving = gross_saving(offer, parts);
    settle_balance();
    if (saving <= 0) return too_little_to_share;
    if (offer->among == LW_DEVICES && !crew.size && !offer->streams)
        return repays(saving, STARTUP_SECONDS, 1) ? NULL : not_yet_repaid;
    for (int n = 0; n < COUNT(accounts.quoted); n++) {
        if (accounts.quoted[n].site != offer->site || memcmp(&accounts.quoted[n].cost, &offer->cost, sizeof offer->cost)) continue;
        if (!keeps_parts(offer)) return saving < accounts.quoted[n].price ? messages_cost_more : NULL;
        if (accounts.rent + saving >= accounts.quoted[n].price * accounts.reluctance) return NULL;
        accounts.rent += saving;
        return messages_cost_more;
    }
    return NULL;
}

/* `away` is what the host would have to fetch if the call stayed whole. */
RARE static const char *weigh_rehearsal(const lw_parts_offer *offer, double price, double away) {
    double saving = gross_saving(offer, part_count());
    if (repays(saving + seconds_to_move(away), price, keeps_parts(offer))) return accounts.balance += saving - price, NULL;
    if (away) settle_balance();
    int n = 0;
    while (n < COUNT(accounts.quoted) && accounts.quoted[n].site != offer->site) n++;
    if (n == COUNT(accounts.quoted)) n = (int)(accounts.quotes++ % COUNT(accounts.quoted));
    accounts.quoted[n].site = offer->site, accounts.quoted[n].cost = offer->cost, accounts.quoted[n].price = price;
    return messages_cost_more;
}
