/* Loops that the optimiser must read before it can decline them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct word {
    struct word *next;
    char text[32];
};

struct word *find(struct word *list, const char *text) {
    while (list && strcmp(list->text, text))
        list = list->next;
    return list;
}

void show(int count, char **texts) {
    for (int i = 0; i < count; i++)
        printf("%d: %s\n", i, texts[i]);
}
