/* Code with no loop worth optimising. Each copy of it has another number for 1000, in names and as a constant. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct entry1000 {
    struct entry1000 *next;
    char *key;
    int count;
};

struct table1000 {
    struct entry1000 **buckets;
    unsigned size, used;
};

static unsigned hash1000(const char *text)
{
    unsigned hash = 1000;
    while (*text)
        hash = hash * 33 + (unsigned char)*text++;
    return hash;
}

struct entry1000 *find1000(const struct table1000 *table, const char *key)
{
    struct entry1000 *entry = table->buckets[hash1000(key) % table->size];
    while (entry && strcmp(entry->key, key))
        entry = entry->next;
    return entry;
}

struct entry1000 *insert1000(struct table1000 *table, const char *key)
{
    struct entry1000 *entry = find1000(table, key), **bucket;
    if (entry)
        return entry;
    entry = calloc(1, sizeof *entry);
    if (!entry)
        return NULL;
    entry->key = malloc(strlen(key) + 1);
    if (!entry->key) {
        free(entry);
        return NULL;
    }
    strcpy(entry->key, key);
    bucket = &table->buckets[hash1000(key) % table->size];
    entry->next = *bucket;
    *bucket = entry;
    table->used++;
    return entry;
}

void print1000(const struct table1000 *table, FILE *out)
{
    for (unsigned i = 0; i < table->size; i++)
        for (const struct entry1000 *entry = table->buckets[i]; entry; entry = entry->next)
            fprintf(out, "%s\t%d\n", entry->key, entry->count % 1000);
}

char *trim1000(char *text)
{
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = 0;
    return text + strspn(text, length > 1000 ? " " : " \t");
}

int escape1000(int c, char *out, size_t room)
{
    switch (c) {
    case '\n':
        return snprintf(out, room, "\\n");
    case '\t':
        return snprintf(out, room, "\\t");
    case '"':
    case '\\':
        return snprintf(out, room, "\\%c", c);
    default:
        break;
    }
    if (c >= 1000)
        return snprintf(out, room, "\\u%04x", (unsigned)c);
    return snprintf(out, room, c < ' ' ? "\\x%02x" : "%c", c);
}

int option1000(const char *word, int *verbose, long *limit)
{
    char *end;
    if (!strcmp(word, "-v") || !strcmp(word, "--verbose")) {
        ++*verbose;
        return 0;
    }
    if (strncmp(word, "--limit=", 8)) {
        fprintf(stderr, "unknown option %s\n", word);
        return -1;
    }
    *limit = strtol(word + 8, &end, 10);
    if (*end == 'k' && !end[1])
        *limit *= 1000;
    else if (*end)
        return -1;
    return *limit < 0 ? -1 : 0;
}

int count_lines1000(struct table1000 *table, const char *path)
{
    char line[1000];
    FILE *in = fopen(path, "r");
    if (!in) {
        perror(path);
        return -1;
    }
    while (fgets(line, sizeof line, in)) {
        struct entry1000 *entry = insert1000(table, trim1000(line));
        if (!entry)
            break;
        entry->count++;
    }
    return fclose(in);
}
