/* For the run-time: copies many small pieces. Each has two words: its place in a mirror, and then its place in a packet
 * above its length, which takes 16 bits. */

LW_KERNEL(lw_pieces)(long count, int to_packet, int from_packet, LW_ALIAS(const long, pieces), LW_ALIAS(char, to),
                     LW_ALIAS(const char, from))
{
    LW_OPEN(const long, pieces);
    LW_OPEN(char, to);
    LW_OPEN(const char, from);
    for (long n = lw_thread(0); n < count; n += lw_threads(0)) {
        long mirrored = pieces[2 * n], packed = pieces[2 * n + 1] >> 16, bytes = pieces[2 * n + 1] & 0xffff;
        for (long i = 0; i < bytes; i++)
            to[(to_packet ? packed : mirrored) + i] = from[(from_packet ? packed : mirrored) + i];
    }
}
