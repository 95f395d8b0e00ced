#include "program.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_HEADER (1 << 20)
#define TILE 32
#define OWN_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<')

static const struct {
    char code;
    const char *name;
} kinds[] = {{'b', "bool"}, {'i', "int"}, {'u', "uint"}, {'f', "float"}, {'c', "complex"}, {0, NULL}};

/* ---- Reading. The header is a Python dictionary with three keys. ---- */

static int take(const char **text, const char *word) {
    while (isspace((unsigned char)**text)) ++*text;
    if (strncmp(*text, word, strlen(word))) return 0;
    *text += strlen(word);
    return 1;
}

static int take_string(const char **text, char string[32]) {
    if (!take(text, "'") && !take(text, "\"")) return 0;
    const char *end = strchr(*text, (*text)[-1]);
    if (!end || end - *text >= 32) return 0;
    snprintf(string, 32, "%.*s", (int)(end - *text), *text);
    *text = end + 1;
    return 1;
}

static int take_shape(const char **text, lw_shape *shape) {
    if (!take(text, "(")) return 0;
    for (shape->rank = 0; !take(text, ")");) {
        char *end;
        if (!isdigit((unsigned char)**text) || shape->rank == LW_HIGHEST_RANK) return 0;
        shape->extents[shape->rank++] = strtol(*text, &end, 10);
        *text = end + (*end == 'L'); /* as Python 2 wrote them */
        if (!take(text, ",")) return take(text, ")");
    }
    return 1;
}

static void read_type(const char *code, lw_npy *array) {
    snprintf(array->type, sizeof array->type, "%s", code);
    if (*code && strchr("<>|=", *code)) array->is_swapped = strchr("<>", *code) && *code != OWN_ORDER, code++;
    for (int n = 0; kinds[n].code; n++) {
        char *end;
        long bytes = *code == kinds[n].code ? strtol(code + 1, &end, 10) : 0;
        if (bytes < 1 || bytes > 32 || *end || (*code == 'b' && bytes > 1)) continue;
        array->item_bytes = bytes;
        if (*code == 'b') strcpy(array->type, "bool");
        else snprintf(array->type, sizeof array->type, "%s%ld", kinds[n].name, 8 * bytes);
    }
}

static int read_header(const char *path, const char *text, lw_npy *array) {
    enum { TYPE = 1, ORDER = 2, SHAPE = 4 };
    int seen = 0;
    char key[32], code[32];
    if (!take(&text, "{")) return 0;
    while (!take(&text, "}")) {
        if (!take_string(&text, key) || !take(&text, ":")) return 0;
        if (!strcmp(key, "descr")) {
            if (take(&text, "[")) lw_fail("%s holds records, and a port takes plain numbers", path);
            if (!take_string(&text, code)) return 0;
            if (strchr(code, 'O')) lw_fail("%s holds pickled Python objects, and a port takes plain numbers", path);
            read_type(code, array), seen |= TYPE;
        } else if (!strcmp(key, "fortran_order")) {
            if (!(array->is_column_major = take(&text, "True")) && !take(&text, "False")) return 0;
            seen |= ORDER;
        } else if (!strcmp(key, "shape") && take_shape(&text, &array->shape)) {
            seen |= SHAPE;
        } else {
            return 0;
        }
        take(&text, ",");
    }
    return seen == (TYPE | ORDER | SHAPE);
}

lw_npy lw_npy_read(const char *path, lw_mapping file) {
    const unsigned char *bytes = (const unsigned char *)file.at;
    if (file.bytes >= 2 && !memcmp(bytes, "PK", 2))
        lw_fail("%s is not a .npy file but an archive, such as numpy.savez writes; use numpy.save", path);
    if (file.bytes < 6 || memcmp(bytes, LW_NPY_MAGIC, 6)) lw_fail("%s is not a .npy file", path);
    if (file.bytes < 12) lw_fail("%s is truncated: it ends within its header", path);
    if (bytes[6] < 1 || bytes[6] > 3 || bytes[7])
        lw_fail("%s has version %d.%d of the .npy format; 1.0, 2.0 and 3.0 are known", path, bytes[6], bytes[7]);
    size_t start = bytes[6] == 1 ? 10 : 12, length = 0;
    for (size_t n = start; n-- > 8;) length = length << 8 | bytes[n];
    if (length > file.bytes - start) lw_fail("%s is truncated: it ends within its header", path);

    lw_npy array = {.data = file.at + start + length};
    char *header = length <= LONGEST_HEADER ? strndup(file.at + start, length) : NULL;
    if (!header || !read_header(path, header, &array)) lw_fail("%s is not a .npy file: its header is damaged", path);
    free(header);
    long double wanted = array.item_bytes;
    for (int n = 0; n < array.shape.rank; n++) wanted *= array.shape.extents[n];
    size_t present = file.bytes - start - length;
    if (wanted > present) lw_fail("%s is truncated: it has %zu of its %.19Lg bytes of data", path, present, wanted);
    array.bytes = (size_t)wanted;
    return array;
}

/* ---- Converting ---- */

static size_t number_bytes(const lw_npy *array) {
    return array->type[0] == 'c' ? array->item_bytes / 2 : array->item_bytes;
}

static int is_transposed(const lw_npy *array) {
    return array->is_column_major && array->shape.rank > 1;
}

int lw_npy_is_plain(const lw_npy *array) {
    size_t number = number_bytes(array);
    return !is_transposed(array) && !(array->is_swapped && number > 1) && (uintptr_t)array->data % number == 0;
}

/* The first axis is contiguous in the source and the last in the copy, so tiles of those two use whole cache lines. */
static void transpose(const lw_npy *array, char *copy) {
    const long *extents = array->shape.extents, last = array->shape.rank - 1, item = array->item_bytes;
    long rows = extents[0], columns = extents[last], planes = array->bytes / item / rows / columns;
    for (long plane = 0; plane < planes; plane++) {
        long source = 0;
        for (long axis = last - 1, rest = plane; axis > 0; rest /= extents[axis--])
            source = source * extents[axis] + rest % extents[axis];
        for (long top = 0; top < rows; top += TILE)
            for (long left = 0; left < columns; left += TILE)
                for (long row = top; row < rows && row < top + TILE; row++)
                    for (long column = left; column < columns && column < left + TILE; column++)
                        memcpy(copy + ((row * planes + plane) * columns + column) * item,
                               array->data + ((column * planes + source) * rows + row) * item, item);
    }
}

void lw_npy_convert(const lw_npy *array, char *copy) {
    if (array->bytes && is_transposed(array)) transpose(array, copy);
    else memcpy(copy, array->data, array->bytes);
    size_t number = number_bytes(array);
    for (char *at = copy; array->is_swapped && at < copy + array->bytes; at += number)
        for (char *low = at, *high = at + number - 1; low < high; low++, high--) {
            char kept = *low;
            *low = *high, *high = kept;
        }
}

/* ---- Writing ---- */

static int item_bytes(const char *type) {
    return type[0] == 'b' ? 1 : atoi(strpbrk(type, "123456789")) / 8;
}

size_t lw_npy_bytes(const char *type, const lw_shape *shape) {
    size_t bytes = item_bytes(type);
    for (int n = 0; n < shape->rank; n++) bytes *= shape->extents[n];
    return bytes;
}

size_t lw_npy_header(char header[LW_NPY_HEADER], const char *type, const lw_shape *shape) {
    char *at = header + 10, order = item_bytes(type) == 1 ? '|' : OWN_ORDER;
    at += sprintf(at, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (", order, type[0], item_bytes(type));
    for (int n = 0; n < shape->rank; n++) at += sprintf(at, "%s%ld", n ? ", " : "", shape->extents[n]);
    at += sprintf(at, "%s), }", shape->rank == 1 ? "," : "");
    while ((at - header + 1) % 64) *at++ = ' ';
    *at++ = '\n';
    size_t length = at - header;
    memcpy(header, LW_NPY_MAGIC "\1\0", 8);
    header[8] = (char)(length - 10), header[9] = (char)((length - 10) >> 8);
    return length;
}
