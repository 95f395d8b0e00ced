/* A shared kernel's arrays, as it begins and ends. */

static int is_scratch(const lw_shared_array *array) { return array->bytes > 0; }

#define FOR_EACH_ARRAY(array) \
    for (lw_shared_array *array = sharing.arrays; array < sharing.arrays + sharing.count; array++)

/* ---- Rows that a table points to travel in a copy, where they lie evenly spaced ---- */

typedef struct { lw_span rows; char *copy; } packed_table;

static long table_bytes(const lw_span *span) {
    const lw_range *columns = span->rows ? &span->rows->columns : NULL;
    return columns ? lw_times(lw_times(row_count(span), columns->high - columns->low + 1), span->size) : 0;
}

/* The copy is followed by a pristine one, if the rows are written. */
RARE static void place_table(lw_shared_array *array, packed_table *table, char *copy) {
    const lw_rows *of = array->span.rows;
    *table = (packed_table){array->span, copy};
    array->bytes = table_bytes(&array->span);
    array->pitch = array->bytes ? of->columns.high - of->columns.low + 1 : 0;
    long first = array->bytes ? of->rows.low * array->pitch + of->columns.low : 0;
    array->base = (char *)((uintptr_t)copy - (uintptr_t)(first * array->span.size));
    array->span.first = copy, array->span.end = copy + array->bytes, array->span.rows = NULL;
}

RARE static void copy_table(const lw_shared_array *array, const packed_table *table, int is_back) {
    const lw_rows *of = table->rows.rows;
    for (long n = 0; n < row_count(&table->rows); n++) {
        addresses row = row_of(&table->rows, n);
        if (!row.end) continue;
        uintptr_t start = ((const uintptr_t *)of->table)[(of->rows.low + n) * of->step];
        char *place = table->copy + (n * array->pitch - of->columns.low) * array->span.size + (long)(row.first - start);
        if (is_back) store_changes((char *)row.first, place + array->bytes, place, size_of(row));
        else copy_bytes(place, (const char *)row.first, size_of(row));
    }
    if (!is_back && array->span.written) copy_bytes(table->copy + array->bytes, table->copy, array->bytes);
}

/* ---- Before ---- */

RARE static const char *objection_to_arrays(void) {
    FOR_EACH_ARRAY(array) {
        const lw_span *span = &array->span;
        if (is_scratch(array)) continue;
        if ((uintptr_t)span->end - (uintptr_t)span->first > FARTHEST && !span->rows)
            return "an array has no known bounds";
        if (span->rows && !can_read_rows(span)) return unreadable;
    }
    return NULL;
}

RARE static int can_read_arrays(void) {
    FOR_EACH_ARRAY(array) {
        addresses area = bounds_of(&array->span);
        LOCAL unknown = is_scratch(array) ? (stretches){0} : minus(JUST(area), known_readable);
        replace_list(&unknown, minus(unknown, distributed.areas));
        FOR_EACH_IN(it, unknown) if (!can_read_all(it->area, (addresses){0, 0})) return 0;
        if (unknown.count) replace_list(&known_readable, united(known_readable, unknown));
    }
    return 1;
}

RARE static void watch_inspected(void) {
    FOR_EACH_ARRAY(array) if (array->inspected) watch_area(bounds_of(&array->span));
}

/* Searches will read them. Returns whether what was seen in them still holds after the kernel. */
RARE static int fetch_inspected(void) {
    int is_lasting = 1;
    FOR_EACH_ARRAY(array) if (array->span.written) note_write(bounds_of(&array->span));
    FOR_EACH_ARRAY(array) {
        addresses area = bounds_of(&array->span);
        if (!array->inspected) continue;
        use_on_host(area, LW_READS, 0);
        announce_use(area, 0);
        is_lasting &= !array->span.written;
    }
    watch_inspected();
    return is_lasting;
}

static int is_in_use(addresses area) {
    FOR_EACH_ARRAY(array) if (meet(bounds_of(&array->span), area)) return 1;
    return meets_any(distributed.areas, area);
}

static void remove_tract(tract_table *table, int n) { table->all[n] = table->all[--table->count]; }

/* Tracts that an array would join, or outgrow, give their data back first. Returns whether the table has changed. */
RARE static int cover_with_tract(tract_table *table, addresses area) {
    int met = 0, last = 0;
    for (int n = 0; n < table->count; n++)
        if (meet(table->all[n].used, area)) met++, last = n;
    if (!size_of(area) || (met == 1 && covers(table->all[last].used, area))) return 0;
    if (met == 1 && covers(table->all[last].reserved, area)) {
        table->all[last].used = joined(table->all[last].used, area);
        return 1;
    }
    for (int n = table->count - 1; n >= 0; n--) {
        if (!meet(table->all[n].used, area)) continue;
        take_back(table->all[n].used, 1);
        area = joined(area, table->all[n].used);
        remove_tract(table, n);
    }
    table->all[table->count++] = new_tract(area);
    return 1;
}

/* Returns whether every rank has room. */
RARE static int lay_out_tracts(void) {
    static tract_table wanted;
    static int has_room = 1;
    int has_changed = !has_room;
    if (tracts.count + sharing.count > MOST_TRACTS) take_all_back();
    memcpy(wanted.all, tracts.all, (size_t)(wanted.count = tracts.count) * sizeof *wanted.all);
    for (int n = wanted.count - 1; !sharing.is_holding && n >= 0; n--)
        if (!is_in_use(wanted.all[n].used)) remove_tract(&wanted, n), has_changed = 1;
    if (wanted.count + sharing.count > MOST_TRACTS) return 0;
    FOR_EACH_ARRAY(array) has_changed |= cover_with_tract(&wanted, bounds_of(&array->span));
    return has_room = !has_changed || order_tracts(&wanted);
}

/* ---- After ---- */

/* The host uses its stack, and single numbers, without a word. */
RARE static void keep_what_may_stay(void) {
    FOR_EACH_ARRAY(array)
        if (!is_scratch(array) && !may_be_held(bounds_of(&array->span))) take_back(bounds_of(&array->span), 1);
}
