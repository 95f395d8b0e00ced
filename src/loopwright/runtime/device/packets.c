/* Moving many stretches of a mirror. The short ones travel in packets, which a kernel gathers or scatters.
 *
 *     | the list of pieces | their bytes | their pristine bytes |        on the device, in place of the mask
 */

#define FEW_STRETCHES 4           /* that go one by one */
#define LONGEST_PACKED (16L << 10)
#define PIECE_BYTES 256           /* for one thread */
#define LIST_ROOM (MASK_BYTES / 4)
#define PACKET_ROOM ((MASK_BYTES - LIST_ROOM) / 2)

typedef struct { long mirrored, packed_and_bytes; } listed_piece; /* see pieces.cl */

typedef struct {
    const addresses *first, *end;
    long pieces, bytes;
    int is_compared; /* some of it */
} packet;

static long pieces_in(addresses stretch) { return (size_of(stretch) - 1) / PIECE_BYTES + 1; }
static long list_bytes(const packet *load) { return load->pieces * (long)sizeof(listed_piece); }

RARE static packet next_packet(const mirror *copy, const addresses *first, const addresses *end) {
    packet made = {first, first, 0, 0, 0};
    for (; made.end < end; made.end++) {
        long pieces = made.pieces + pieces_in(*made.end), bytes = made.bytes + size_of(*made.end);
        if (pieces * (long)sizeof(listed_piece) > LIST_ROOM || bytes > PACKET_ROOM) break;
        made.pieces = pieces;
        made.bytes = bytes;
        made.is_compared |= meet(*made.end, copy->writes.compared);
    }
    return made;
}

/* With the host's bytes, or only the list. */
RARE static void send_packet(const mirror *copy, const packet *load, int has_bytes) {
    long all = list_bytes(load) + has_bytes * load->bytes, packed = 0;
    char *staged = room_in_slot(all);
    if (!staged) return;
    listed_piece *next = (listed_piece *)staged;
    for (const addresses *stretch = load->first; stretch < load->end; packed += size_of(*stretch++)) {
        for (long done = 0; done < size_of(*stretch); done += PIECE_BYTES)
            *next++ = (listed_piece){(long)(stretch->first - copy->area.first) + done,
                                     (packed + done) << 16 | lw_min(size_of(*stretch) - done, PIECE_BYTES)};
        if (has_bytes) stage_plainly(NULL, *stretch, staged + list_bytes(load) + packed);
    }
    start_upload(MAIN_QUEUE, running.device->mask, staged, all);
    ADD(running.tally->bytes_to_device, all);
    ADD(running.tally->uploads, 1);
}

RARE static void copy_pieces(const packet *load, char *to, int to_packet, char *from, int from_packet) {
    static lw_function copier = {NULL, "lw_pieces", "844ppp", NULL};
    long count = load->pieces, launches = running.launches;
    launch_in(running.device->with_changes, &copier, lw_spread(lw_max(count, LW_GROUP), 1, 1, LW_HIGHEST),
              (void *[]){&count, &to_packet, &from_packet, &running.device->mask, &to, &from});
    running.launches = launches;
}

/* Outside what is compared, the pristine copy means nothing, and so may be overwritten too. */
RARE static void upload_packet(mirror *copy, const packet *load) {
    char *packed = running.device->mask + list_bytes(load);
    send_packet(copy, load, 1);
    copy_pieces(load, copy->at, 0, packed, 1);
    if (load->is_compared) copy_pieces(load, pristine_of(copy, copy->area.first), 0, packed, 1);
}

RARE static void fetch_packet(mirror *copy, const packet *load) {
    char *packed = running.device->mask + list_bytes(load), *now = slot_memory(0);
    long all = (1 + load->is_compared) * load->bytes;
    send_packet(copy, load, 0);
    copy_pieces(load, packed, 1, copy->at, 0);
    if (load->is_compared) {
        copy_pieces(load, packed + load->bytes, 1, pristine_of(copy, copy->area.first), 0);
        copy_pieces(load, pristine_of(copy, copy->area.first), 0, packed, 1);
    }
    if (!ASK(download, MAIN_QUEUE, now, packed, all) || !await_device()) return;
    count_download(all);
    for (const addresses *stretch = load->first; stretch < load->end; now += size_of(*stretch++))
        merge_on_host(copy, *stretch, now, now + load->bytes);
}

/* Moves the device's `travelling` bytes, and leaves none there. */
RARE static void move_travelling(mirror *copy, int is_upload) {
    range_set *all = &running.device->travelling;
    addresses *end = all->at;
    move_gap(all, all->count);
    for (long n = 0; n < all->count; n++)
        if (all->count > FEW_STRETCHES && size_of(all->at[n]) <= LONGEST_PACKED) *end++ = all->at[n];
        else if (is_upload) upload_part(copy, all->at[n]);
        else fetch_part(copy, all->at[n]);
    for (packet load = {.end = all->at}; load.end < end;) {
        load = next_packet(copy, load.end, end);
        (is_upload ? upload_packet : fetch_packet)(copy, &load);
    }
    *all = emptied(*all);
}
