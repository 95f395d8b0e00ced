/* Whether a call runs on the device. A model decides, never a clock, and each thread keeps its own accounts, so that
 * every run of a program takes the same paths.
 *
 * Costs that are paid once are met as a skier meets the price of skis. Calls stay on the CPU while the savings that
 * they forgo add up: to the first upload in a hold, and to the device's start-up in the process.
 */

/* The CPU, at its best. Work is in the units of LW_GRAIN, and all rates are for a second. */
#define THREAD_WORK 8e9
#define THREAD_ROUTINE_WORK 50e9
#define THREAD_TRAFFIC 15e9
#define CACHE_TRAFFIC 50e9  /* of each thread, where the arrays fit in the threads' own caches */
#define MEMORY_TRAFFIC 120e9

/* A GPU with REFERENCE_UNITS multiprocessors, and half as fast in double as in float. */
#define REFERENCE_UNITS 132.0
#define DEVICE_WORK 3e12
#define DEVICE_ROUTINE_WORK 30e12
#define DEVICE_DEPTH 4e7 /* each step waits for memory */
#define DEVICE_TRAFFIC 2e12
#define LAUNCH_SECONDS 4e-6
#define WAIT_SECONDS 15e-6

#define COPY_RATE_FOR_A_THREAD 6e9
#define COPY_RATE 22e9
#define PINNED_RATE 50e9 /* in each direction */
#define STARTUP_SECONDS 0.55 /* with the time that the driver takes at exit */
#define LIBRARY_SECONDS 0.45
#define PATIENCE 1.4       /* seconds that calls forgo together, where none repays start-up by itself */
#define HEAD_START 1.0     /* and after which start-up begins in the background */
#define MOST_CREDIT 0.1    /* seconds that holds have gained, and may stake on an upload */
#define DEBT_WEIGHT 8.0    /* where uploads have not repaid themselves, the next waits this many times their loss */

static const char too_little_work[] = "too little work for the device";
static const char copies_cost_more[] = "copying would cost more than the device saves";
static const char not_yet_repaid[] = "too little work so far to repay starting the device";

static double smaller(double a, double b) { return a < b ? a : b; }

typedef struct {
    double saving;    /* in seconds, if the data is already where it is needed */
    double offloaded; /* the seconds of the device's kernels */
    double copy_rate;
} estimate;

/* `on` is null for a device that has not been opened. */
RARE static estimate estimate_call(const lw_offer *offer, const device *on, double bytes) {
    const lw_cost *cost = &offer->cost;
    double threads = lw_threads(), work = larger(cost->work - cost->depth, 0);
    double streaming = bytes <= threads * (double)cache_sizes().own ? threads * CACHE_TRAFFIC
                                                                    : smaller(threads * THREAD_TRAFFIC, MEMORY_TRAFFIC);
    double blocked = larger(cost->blocked_work, cost->routine_work);
    double plain = larger(0, 1 - (blocked - cost->routine_work) / larger(cost->work, 1)); /* the part of `work` left */
    double processor = plain * (larger(work / threads / THREAD_WORK, cost->traffic / streaming) + cost->depth / THREAD_WORK) +
                       blocked / threads / THREAD_ROUTINE_WORK;
    double size = on && !on->is_processor ? (double)lw_max(on->units, 1) / REFERENCE_UNITS : 1;
    double speed = on && offer->needs & LW_NEEDS_DOUBLE ? size * 2 / (double)lw_max(on->double_slowness, 2) : size;
    double offloaded = larger(work / DEVICE_WORK / speed, cost->traffic / DEVICE_TRAFFIC / size) +
                       cost->depth / DEVICE_DEPTH + cost->routine_work / DEVICE_ROUTINE_WORK / speed +
                       cost->launches * LAUNCH_SECONDS;
    return (estimate){processor - offloaded, offloaded, smaller(threads * COPY_RATE_FOR_A_THREAD, COPY_RATE)};
}

RARE static copies copies_for(const device *on, const lw_array *arrays, int count) {
    copies needed = {0};
    for (const lw_array *array = arrays; array < arrays + count; array++) {
        const lw_rows *of = array->span.rows;
        addresses area = bounds_of(&array->span), written = of ? area : written_part(array);
        double rows = of ? (double)row_count(&array->span) * (double)(of->columns.high - of->columns.low + 1) : 0;
        double bytes = of ? rows * array->span.size : (double)size_of(area);
        needed.all += bytes;
        if (of) {
            needed.up += bytes;
            needed.down += array->span.written ? bytes : 0;
            continue;
        }
        double up = array->reads || !array->axes ? bytes - (double)held_bytes(area, 0) : 0;
        double down = (double)(size_of(written) - held_bytes(written, 1));
        needed.up += up;
        needed.down += down;
        if (is_pinned(on, area)) needed.pinned += up + down;
        needed.for_processor += (double)(held_bytes(area, 1) + held_bytes(written, 0));
    }
    return needed;
}

static double copy_seconds(double bytes, estimate call) { return bytes ? WAIT_SECONDS + bytes / call.copy_rate : 0; }

/* What copying adds to a call on the device. In a stream, the host's staging, each direction of the bus and the kernels
 * all work at once, so only the slowest counts. */
RARE static double transfer_seconds(copies needed, estimate call) {
    double staging = (needed.up + needed.down - needed.pinned) / call.copy_rate;
    if (holder.is_streaming)
        return larger(larger(staging, larger(needed.up, needed.down) / PINNED_RATE) - call.offloaded, 0);
    return needed.up + needed.down ? WAIT_SECONDS + staging + needed.pinned / PINNED_RATE : 0;
}

/* What the call gains on the device with every copy counted; `*gross` is without those to and from the device. */
RARE static double net_saving(const lw_offer *offer, const device *on, copies needed, double *gross) {
    estimate call = estimate_call(offer, on, needed.all);
    *gross = call.saving + copy_seconds(needed.for_processor, call);
    return *gross - transfer_seconds(needed, call);
}

static int keeps_data(const lw_offer *offer) { return holder.state == HOLDING && !offer->site->checking; }

static double startup_cost(const lw_offer *offer) {
    if (offer->site->checking) return 0;
    return !holder.has_started_device * STARTUP_SECONDS +
           (offer->routines && offer->target == LW_CUDA ? LIBRARY_SECONDS : 0);
}

/* Why the call should stay on the CPU, or null. Only a call that stays is entered in the accounts. */
RARE static const char *weigh_call(const lw_offer *offer, const device *on, copies needed) {
    double gross, net = net_saving(offer, on, needed, &gross), stake = 0;
    if (gross <= 0) return too_little_work;
    if (keeps_data(offer)) stake = larger(0, holder.rent + holder.balance * (holder.balance < 0 ? DEBT_WEIGHT : 1));
    if (net + stake <= 0) {
        if (keeps_data(offer)) holder.rent += gross;
        return copies_cost_more;
    }
    /* In a hold that has gone on this long, the data would be on the device by now. */
    double saving = net + stake > gross ? gross : net + stake;
    if (saving >= startup_cost(offer) || holder.savings + saving >= PATIENCE) return NULL;
    holder.savings += saving;
    if (keeps_data(offer)) holder.rent += gross;
    if (holder.savings >= HEAD_START) start_device(own_device(offer->target), offer->kernels, offer->routines);
    return not_yet_repaid;
}

/* Enters a call that goes to the device. */
RARE static void settle_accounts(const lw_offer *offer, const device *on, copies needed) {
    double gross, net = net_saving(offer, on, needed, &gross);
    if (!keeps_data(offer)) return;
    /* What the CPU would have had to copy is no gain, since it is the device that took the data away. */
    needed.for_processor = 0;
    holder.balance = smaller(holder.balance + net_saving(offer, on, needed, &gross), MOST_CREDIT);
    if (net < 0) holder.rent = 0;
}

/* ---- Before the guard, whose inspector the CPU's kernel would run a second time ---- */

RARE static void remember_decline(const lw_offer *offer, copies needed) {
    int n = 0;
    while (n < COUNT(holder.declined) && holder.declined[n].site != offer->site) n++;
    if (n == COUNT(holder.declined)) n = (int)(holder.declines++ % COUNT(holder.declined));
    holder.declined[n].site = holder.mirrors ? NULL : offer->site;
    holder.declined[n].cost = offer->cost;
    holder.declined[n].needed = needed;
}

static int has_opened(const device *on) { return holder.has_opened >> place_among_all(on) & 1; }

/* The device as far as this thread has a right to know it, whatever others have done. */
static const device *known_device(const lw_offer *offer) {
    const device *on = own_device(offer->target);
    return holder.has_opened && has_opened(on) ? on : NULL;
}

RARE static const char *weigh_offer(const lw_offer *offer) {
    if (holder.mirrors) return NULL;
    for (int n = 0; n < COUNT(holder.declined); n++)
        if (holder.declined[n].site == offer->site &&
            !memcmp(&holder.declined[n].cost, &offer->cost, sizeof offer->cost))
            return weigh_call(offer, known_device(offer), holder.declined[n].needed);
    return estimate_call(offer, known_device(offer), __builtin_inf()).saving > 0 ? NULL : too_little_work;
}
