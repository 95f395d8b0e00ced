/* What rank 0 tells its workers to do. */

typedef enum { DISMISSAL } order_kind;
typedef struct { order_kind kind; } order;

/* A worker's whole life. */
static void serve(void) {
    order next;
    do await_order(&next, sizeof next);
    while (next.kind != DISMISSAL);
}

/* Called once, with the network taken. The program may go on alone afterwards. */
static void dismiss_workers(void) { give_order(&(order){DISMISSAL}, sizeof(order)); }
