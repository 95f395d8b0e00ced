/* Memory for lists. It is not the program's heap, which the program may have replaced, or be watching. */

#define LARGEST_CLASS 18 /* blocks of up to 2^18 bytes are kept for another use, and larger ones are mapped */

typedef struct heap_block {
    struct heap_block *next_spare;
    long size_class;
    char data[] __attribute__((aligned(16)));
} heap_block;

static heap_block *spare_of_class[LARGEST_CLASS + 1];

static heap_block *heap_block_of(void *data) { return (heap_block *)data - 1; }

RARE static void discard(void *data) {
    heap_block *old = data ? heap_block_of(data) : NULL;
    if (!old || old->size_class > LARGEST_CLASS) {
        unmap_memory(old);
        return;
    }
    lock(&process.records_lock);
    old->next_spare = spare_of_class[old->size_class];
    spare_of_class[old->size_class] = old;
    unlock(&process.records_lock);
}

/* As realloc, but that a lack of memory ends the job. */
RARE static void *resized(void *data, size_t bytes) {
    size_t room = data ? (size_t)1 << heap_block_of(data)->size_class : 0;
    if (data && bytes <= room) return data;
    long size_class = 64 - __builtin_clzl((bytes | 32) - 1);
    size_t whole = sizeof(heap_block) + ((size_t)1 << size_class);
    heap_block *made = size_class > LARGEST_CLASS ? map_memory((long)whole) : NULL;
    if (size_class <= LARGEST_CLASS) {
        lock(&process.records_lock);
        if ((made = spare_of_class[size_class])) spare_of_class[size_class] = made->next_spare;
        else made = lasting_memory(whole);
        unlock(&process.records_lock);
    }
    if (!made) fail_job("out of memory for sharing a kernel");
    made->size_class = size_class;
    if (data) memcpy(made->data, data, room);
    discard(data);
    return made->data;
}

RARE static void *zeroed(size_t bytes) { return memset(resized(NULL, bytes), 0, bytes); }
