/* For the run-time: which units of an array differ from their pristine copy. `mask` gets a bit for each. */

#define LW_DIFFERS(type) (((LW_GLOBAL const type *)now)[n] != ((LW_GLOBAL const type *)before)[n])

LW_KERNEL(lw_changes)(long count, int unit, LW_ARRAY(const char, now), LW_ARRAY(const char, before),
                      LW_ARRAY(unsigned char, mask))
{
    LW_OPEN(const char, now);
    LW_OPEN(const char, before);
    LW_OPEN(unsigned char, mask);
    for (long place = lw_thread(0); 8 * place < count; place += lw_threads(0)) {
        int bits = 0;
        for (long n = 8 * place; n < lw_min(8 * place + 8, count); n++) {
            int differs = unit == 8 ? LW_DIFFERS(long) : unit == 4 ? LW_DIFFERS(int)
                        : unit == 2 ? LW_DIFFERS(short) : LW_DIFFERS(char);
            bits |= differs << (n & 7);
        }
        mask[place] = (unsigned char)bits;
    }
}

#undef LW_DIFFERS
