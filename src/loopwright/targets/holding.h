/* While arrays stay on the device, the code below announces what it reads and writes. Scopes end by `cleanup`. */
#ifndef LW_HOLDING_H
#define LW_HOLDING_H
#define LW_IN_PLACE static __inline__ __attribute__((__always_inline__, __unused__))
#define LW_UNTIL(lw_end) __attribute__((__cleanup__(lw_end), __unused__))
typedef struct { const volatile void *lw_first; unsigned long lw_bytes; } lw_object;

LW_IN_PLACE int lw_in_hold(void) { return (int)__builtin_expect(lw_holds != 0, 0); }
LW_IN_PLACE int lw_pause_any(int lw_may_write) { return lw_in_hold() ? lw_pause(lw_may_write) : 0; }
LW_IN_PLACE void lw_frame(void) { if (lw_held) lw_next_frame(); }
LW_IN_PLACE int lw_leave(int *lw_state)
{
    if (*lw_state) lw_restore(*lw_state);
    return *lw_state = 0;
}
LW_IN_PLACE lw_object lw_use(const volatile void *lw_first, unsigned long lw_bytes, int lw_may_write)
{
    lw_object lw_it;
    if (__builtin_expect(lw_held != 0, 0) && lw_bytes) lw_touch(lw_first, lw_bytes, lw_may_write);
    lw_it.lw_first = lw_first;
    lw_it.lw_bytes = lw_bytes;
    return lw_it;
}
LW_IN_PLACE void lw_claim(lw_object *lw_of) { lw_use(lw_of->lw_first, lw_of->lw_bytes, 1); }

void *lw_real_malloc(unsigned long) __asm__("malloc") __attribute__((__malloc__, __nothrow__));
void *lw_real_calloc(unsigned long, unsigned long) __asm__("calloc") __attribute__((__malloc__, __nothrow__));
void lw_real_free(void *) __asm__("free") __attribute__((__nothrow__));
LW_IN_PLACE void *lw_malloc(unsigned long lw_bytes)
{
    void *lw_block = lw_real_malloc(lw_bytes);
    if (lw_in_hold()) lw_allocated(lw_block, lw_bytes);
    return lw_block;
}
LW_IN_PLACE void *lw_calloc(unsigned long lw_count, unsigned long lw_size)
{
    void *lw_block = lw_real_calloc(lw_count, lw_size);
    if (lw_in_hold() && lw_block) lw_allocated(lw_block, lw_use(lw_block, lw_count * lw_size, 1).lw_bytes);
    return lw_block;
}
LW_IN_PLACE void lw_free(void *lw_block)
{
    if (lw_in_hold()) lw_freeing(lw_block);
    lw_real_free(lw_block);
}

#define LW_HOLD(lw_name) int lw_name LW_UNTIL(lw_leave) = lw_hold()
#define LW_STREAM(lw_name) int lw_name LW_UNTIL(lw_leave) = lw_stream()
#define LW_PAUSE(lw_name, lw_may_write) int lw_name LW_UNTIL(lw_leave) = lw_pause_any(lw_may_write)
#define LW_LEAVE(lw_name) int lw_name##_left __attribute__((__unused__)) = lw_leave(&lw_name)
#define LW_USE(lw_name, lw_first, lw_bytes, lw_may_write) \
    lw_object lw_name __attribute__((__unused__)) = lw_use(lw_first, lw_bytes, lw_may_write)
/* The stack is reused, so the device must keep nothing of an object from before its life, or after it. */
#define LW_LOCAL(lw_name, lw_variable) \
    lw_object lw_name LW_UNTIL(lw_claim) = lw_use((const volatile void *)LW_ADDRESS(lw_variable), sizeof lw_variable, 1)

/* Each takes an expression in parentheses, and stands for it. LW_TARGET and LW_STORED are the sides of an assignment
   whose value runs kernels. Whichever is evaluated last announces the store. */
#ifdef __cplusplus
#if __cplusplus >= 201103L
#define LW_BOUND lw_T &&
#else
#define LW_BOUND lw_T &
#endif
template <int lw_may_write, class lw_T> LW_IN_PLACE LW_BOUND lw_used(LW_BOUND lw_x, lw_object *lw_noted = 0)
{
    lw_object lw_it = lw_use(__builtin_addressof(lw_x), sizeof lw_x, lw_may_write);
    if (lw_noted) *lw_noted = lw_it;
    return static_cast<LW_BOUND>(lw_x);
}
template <int lw_may_write, class lw_T> LW_IN_PLACE lw_T *lw_used_at(lw_T *lw_at)
{
    lw_use(lw_at, sizeof *lw_at, lw_may_write);
    return lw_at;
}
template <class lw_T> LW_IN_PLACE lw_T lw_stored(lw_T lw_value, lw_object *lw_noted)
{
    lw_claim(lw_noted);
    return lw_value;
}
namespace lw_std {
LW_IN_PLACE void *(malloc)(unsigned long lw_bytes) { return lw_malloc(lw_bytes); }
LW_IN_PLACE void *(calloc)(unsigned long lw_count, unsigned long lw_size) { return lw_calloc(lw_count, lw_size); }
LW_IN_PLACE void (free)(void *lw_block) { lw_free(lw_block); }
/* For contiguous numbers of one type, and for filling them with zero. */
template <class lw_I, class lw_O> LW_IN_PLACE lw_O copy(lw_I lw_first, lw_I lw_end, lw_O lw_to)
{
    long lw_count = lw_end - lw_first;
    if (lw_count <= 0) return lw_to;
    if (lw_in_hold()) lw_held_copy(&*lw_to, &*lw_first, lw_count * sizeof *lw_to);
    else __builtin_memmove(&*lw_to, &*lw_first, lw_count * sizeof *lw_to);
    return lw_to + lw_count;
}
template <class lw_I, class lw_T> LW_IN_PLACE void fill(lw_I lw_first, lw_I lw_end, lw_T)
{
    long lw_count = lw_end - lw_first;
    if (lw_count <= 0) return;
    if (lw_in_hold()) lw_held_fill(&*lw_first, 0, lw_count * sizeof *lw_first);
    else __builtin_memset(&*lw_first, 0, lw_count * sizeof *lw_first);
}
}
/* Stands for a vector of numbers. Only a call that may move its elements has to bring everything back. */
namespace {
template <class lw_V> struct lw_vector {
    lw_V &lw_it;
    __attribute__((__always_inline__)) void push_back(typename lw_V::value_type lw_x)
    {
        lw_use(&lw_it, sizeof lw_it, 1);
        int lw_state LW_UNTIL(lw_leave) = lw_it.size() == lw_it.capacity() ? lw_pause_any(1) : 0;
        lw_use(lw_it.data() + lw_it.size(), sizeof lw_x, 1);
        lw_it.push_back(lw_x);
    }
    __attribute__((__always_inline__)) lw_V &operator=(const lw_V &lw_from)
    {
        lw_use(&lw_it, sizeof lw_it, 0);
        lw_use(&lw_from, sizeof lw_from, 0);
        if (lw_it.size() == lw_from.size()) return lw_std::copy(lw_from.begin(), lw_from.end(), lw_it.begin()), lw_it;
        LW_PAUSE(lw_state, 1);
        return lw_it = lw_from;
    }
};
}
template <class lw_V> LW_IN_PLACE lw_vector<lw_V> lw_vector_for(lw_V &lw_x)
{
    lw_vector<lw_V> lw_made = {lw_x};
    return lw_made;
}
#define LW_VECTOR(lw_x) ::lw_vector_for lw_x
#define LW_ADDRESS(lw_x) __builtin_addressof(lw_x)
#define LW_READ(lw_x) ::lw_used<0> lw_x
#define LW_WRITE(lw_x) ::lw_used<1> lw_x
#define LW_READ_AT(lw_x) ::lw_used_at<0> lw_x
#define LW_WRITE_AT(lw_x) ::lw_used_at<1> lw_x
#define LW_TARGET(lw_x) ::lw_used<1>(lw_x, &lw_target)
#define LW_STORED(lw_x) ::lw_stored(lw_x, &lw_target)
#else
#define LW_AT(lw_x, lw_note, lw_may_write) \
    (__extension__({ __auto_type lw_at = lw_x; lw_note lw_use(lw_at, sizeof *lw_at, lw_may_write); lw_at; }))
#define LW_ADDRESS(lw_x) &lw_x
#define LW_READ(lw_x) (*LW_AT(&lw_x, (void), 0))
#define LW_WRITE(lw_x) (*LW_AT(&lw_x, (void), 1))
#define LW_READ_AT(lw_x) LW_AT(lw_x, (void), 0)
#define LW_WRITE_AT(lw_x) LW_AT(lw_x, (void), 1)
#define LW_TARGET(lw_x) (*LW_AT(&lw_x, lw_target =, 1))
#define LW_STORED(lw_x) (__extension__({ __auto_type lw_value = lw_x; lw_claim(&lw_target); lw_value; }))
#endif
#endif
