/* The table of a memoised function. Each key has one place, where it drives out the key before it.
 *
 * An entry is a state, the key's words and the result's. A thread that finds an entry busy goes on without it, so none
 * ever waits, not even in a signal handler.
 */
#ifndef LOOPWRIGHT_MEMO_H
#define LOOPWRIGHT_MEMO_H

typedef unsigned long long lw_memo_word;
enum { LW_MEMO_FILLED = 1, LW_MEMO_BUSY = 2 };

#define LW_MEMO_TABLE(table, entries, keys, bytes) static lw_memo_word table[entries][1 + (keys) + ((bytes) + 7) / 8]
/* Keys are bits, so that 0.0 differs from -0.0, and a NaN equals itself. */
#define LW_MEMO_BITS(number) lw_memo_bits(&(number), sizeof(number))
#define LW_MEMO_ENTRY(table, key) table[lw_memo_hash(key, sizeof key / sizeof *key) % (sizeof table / sizeof *table)]
#define LW_MEMO_FIND(table, key, result) lw_memo_find(LW_MEMO_ENTRY(table, key), key, sizeof key, &result, sizeof result)
#define LW_MEMO_KEEP(table, key, result) lw_memo_keep(LW_MEMO_ENTRY(table, key), key, sizeof key, &result, sizeof result)

static __inline__ lw_memo_word lw_memo_bits(const void *lw_number, __SIZE_TYPE__ lw_bytes) {
    lw_memo_word lw_bits = 0;
    __builtin_memcpy(&lw_bits, lw_number, lw_bytes);
    return lw_bits;
}

static __inline__ lw_memo_word lw_memo_hash(const lw_memo_word *lw_key, __SIZE_TYPE__ lw_count) {
    lw_memo_word lw_hash = 0;
    while (lw_count--) {
        lw_hash = (lw_hash ^ lw_key[lw_count] ^ lw_key[lw_count] >> 32) * 0x9e3779b97f4a7c15ull;
        lw_hash ^= lw_hash >> 32;
    }
    return lw_hash;
}

static __inline__ int lw_memo_find(lw_memo_word *lw_entry, const lw_memo_word *lw_key, __SIZE_TYPE__ lw_key_bytes,
                                   void *lw_result, __SIZE_TYPE__ lw_bytes) {
    lw_memo_word lw_state = __atomic_exchange_n(lw_entry, LW_MEMO_BUSY, __ATOMIC_ACQUIRE);
    int lw_is_known = lw_state == LW_MEMO_FILLED && !__builtin_memcmp(lw_entry + 1, lw_key, lw_key_bytes);
    if (lw_is_known) __builtin_memcpy(lw_result, lw_entry + 1 + lw_key_bytes / sizeof *lw_key, lw_bytes);
    if (lw_state != LW_MEMO_BUSY) __atomic_store_n(lw_entry, lw_state, __ATOMIC_RELEASE);
    return lw_is_known;
}

static __inline__ void lw_memo_keep(lw_memo_word *lw_entry, const lw_memo_word *lw_key, __SIZE_TYPE__ lw_key_bytes,
                                    const void *lw_result, __SIZE_TYPE__ lw_bytes) {
    if (__atomic_exchange_n(lw_entry, LW_MEMO_BUSY, __ATOMIC_ACQUIRE) == LW_MEMO_BUSY) return;
    __builtin_memcpy(lw_entry + 1, lw_key, lw_key_bytes);
    __builtin_memcpy(lw_entry + 1 + lw_key_bytes / sizeof *lw_key, lw_result, lw_bytes);
    __atomic_store_n(lw_entry, LW_MEMO_FILLED, __ATOMIC_RELEASE);
}

#endif
