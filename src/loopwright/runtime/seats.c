/* Seats in BLAS: a thread holds one while it may call the library.
 *
 * OpenBLAS maps a large buffer for each call that is under way at once. It ends the program if it cannot, or if there
 * are too many; its destructor unmaps the buffers under threads that still use them; and a fork may catch its lock
 * held. Counting the callers answers all four.
 */

#define MOST_SEATS 128
#define SEAT_BYTES (136L << 20) /* the buffer of the most lavish builds, and a little more */

static struct { int taken, closed; } __attribute__((aligned(64))) seats;

/* Asking for the limits takes longer than a small product, so a thread trusts "none" for a moment. */
static int has_room_for_seats(int count) {
    long now = nanoseconds();
    if (now < self.seat.unlimited_until) return 1;
    if (memory_is_limited()) return can_map(count * SEAT_BYTES);
    self.seat.unlimited_until = now + SECOND / 10000;
    return 1;
}

static void free_seats(int count) { __atomic_fetch_sub(&seats.taken, count, __ATOMIC_RELEASE); }

/* The first seat's buffer was mapped as the library was bound. Any of the others' may be still to come. */
static int take_seats(int count) {
    int total = __atomic_add_fetch(&seats.taken, count, __ATOMIC_SEQ_CST);
    if (total == 1 || (total <= MOST_SEATS && has_room_for_seats(total - 1))) return 1;
    free_seats(count);
    return 0;
}

static void leave_seat(void) {
    if (self.seat.held) free_seats(1);
    self.seat.held = 0;
}

/* It waits rather than give way to loops, so that results do not depend on what other threads are doing. */
static int take_seat(void) {
    while (!self.seat.held && !LOAD(seats.closed) && !(self.seat.held = take_seats(1))) doze();
    return !__atomic_load_n(&seats.closed, __ATOMIC_SEQ_CST);
}

/* Opens each routine that may call `have_blas`, and gives up the seat on every way out. */
#define BLAS_ROUTINE \
    KEEP_ERRNO; \
    __attribute__((cleanup(end_routine), unused)) int was_seated = self.seat.held

static inline void end_routine(const int *was_seated) {
    if (!self.seat.kept ? !*was_seated : LOAD(seats.closed)) leave_seat();
}

/* At exit: later routines give way to loops, and those under way finish before the library's destructor runs. */
RARE static void close_seats(void) {
    __atomic_store_n(&seats.closed, 1, __ATOMIC_SEQ_CST);
    await_leavers(&seats.taken, self.seat.held);
}

/* In a forked child. */
RARE static void empty_seats(void) {
    if (seats.taken > self.seat.held) seats.closed = 1;
    seats.taken = self.seat.held;
}
