/* Runs a model on .npy files. */
#include "program.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BAD_INPUT 2

static const lw_interface *const model = &lw_program;
static int is_in_model;

typedef struct {
    const char **paths; /* by port; null for an output that is dropped */
    long *sizes;
    int is_dry;
} request;

void lw_fail(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fprintf(stderr, "%s: error: ", program_invocation_short_name);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    exit(BAD_INPUT);
}

static void *zeros(size_t count, size_t bytes) {
    void *made = calloc(count + 1, bytes);
    if (!made) lw_fail("%s", strerror(ENOMEM));
    return made;
}

/* ---- The command line ---- */

static void show_help(void) {
    printf("usage: %s --in PORT=F.npy... --out PORT=F.npy... [--set NAME=V...] [--dry-run]\n\n",
           program_invocation_short_name);
    for (const lw_port *port = model->port; port < model->port + model->ports; port++)
        printf("  %-5s %s: %s\n", port < model->port + model->inputs ? "--in" : "--out", port->name, port->declared);
    for (const lw_size *size = model->size; size < model->size + model->sizes; size++) {
        if (size->is_fixed) printf("        %s is fixed at %ld\n", size->name, size->usual);
        else if (size->usual == LW_UNKNOWN) printf("  --set %s: as the inputs have it\n", size->name);
        else printf("  --set %s: as the inputs have it, or else %ld\n", size->name, size->usual);
    }
    puts("\n--dry-run checks the files, prints the sizes, and writes nothing.");
}

static const char *port_name(int n) { return model->port[n].name; }
static const char *size_name(int n) { return model->size[n].name; }

/* Which of the names from `first` up to `end` the word NAME=VALUE has. A name may itself hold `=`. */
static int named(const char *word, const char *(*name)(int), int first, int end, const char *kind) {
    int found = -1;
    char known[LW_MESSAGE] = "";
    for (int n = first; n < end; n++) {
        size_t length = strlen(name(n)), used = strlen(known);
        if (!strncmp(word, name(n), length) && word[length] == '=' && (found < 0 || length > strlen(name(found))))
            found = n;
        snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", name(n));
    }
    if (found >= 0) return found;
    if (!strchr(word, '=')) lw_fail("`%s` does not start with the %s's name and `=`", word, kind);
    lw_fail("the model has no %s `%.*s`; it has %s", kind, (int)strcspn(word, "="), word, *known ? known : "none");
}

static void take_file(request *asked, const char *word, int is_input) {
    int port = is_input ? named(word, port_name, 0, model->inputs, "input")
                        : named(word, port_name, model->inputs, model->ports, "output");
    if (asked->paths[port]) lw_fail("the port `%s` is named twice", port_name(port));
    asked->paths[port] = word + strlen(port_name(port)) + 1;
    if (!*asked->paths[port]) lw_fail("`%s` names no file", word);
}

static void take_size(request *asked, const char *word) {
    int size = named(word, size_name, 0, model->sizes, "size");
    const char *value = word + strlen(size_name(size)) + 1;
    char *end;
    errno = 0;
    asked->sizes[size] = strtol(value, &end, 10);
    if (end == value || *end || errno || asked->sizes[size] == LW_UNKNOWN)
        lw_fail("`%s` is not NAME=V with a whole number", word);
}

static request read_request(char **words) {
    request asked = {zeros(model->ports, sizeof *asked.paths), zeros(model->sizes, sizeof *asked.sizes), 0};
    for (int n = 0; n < model->sizes; n++) asked.sizes[n] = LW_UNKNOWN;
    for (const char *option = NULL, *word; (word = *words); words++) {
        if (!strcmp(word, "--help") || !strcmp(word, "-h")) show_help(), exit(0);
        if (!strcmp(word, "--dry-run")) {
            asked.is_dry = 1, option = NULL;
            continue;
        }
        if (!strncmp(word, "--", 2)) {
            size_t length = strcspn(word, "=");
            option = strndup(word, length);
            if (!option || (strcmp(option, "--in") && strcmp(option, "--out") && strcmp(option, "--set")))
                lw_fail("unknown option %s; see --help", word);
            if (!word[length] && (!words[1] || !strncmp(words[1], "--", 2))) lw_fail("%s needs a value", word);
            if (!word[length]) continue;
            word += length + 1;
        }
        if (!option) lw_fail("`%s` must follow --in, --out or --set; see --help", word);
        if (!strcmp(option, "--set")) take_size(&asked, word);
        else take_file(&asked, word, !strcmp(option, "--in"));
    }
    return asked;
}

/* ---- The arrays ---- */

static lw_npy read_input(const lw_port *port, const char *path, lw_mapping *file) {
    if (!path) lw_fail("the input `%s`, %s, is missing; give --in %s=F.npy", port->name, port->declared, port->name);
    lw_npy array = lw_npy_read(path, *file = lw_map_input(path));
    if (strcmp(array.type, port->type))
        lw_fail("%s holds %s, but the port `%s` is %s", path, array.type, port->name, port->declared);
    return array;
}

/* Returns one of them, beside which the arrays that are not kept can go. */
static const char *find_destinations(const char **paths, char **destinations) {
    const char *any = NULL;
    for (int n = model->inputs; n < model->ports; n++) {
        if (!paths[n]) continue;
        any = destinations[n] = lw_destination(paths[n]);
        for (int other = model->inputs; other < n; other++)
            if (destinations[other] && !strcmp(destinations[other], any))
                lw_fail("%s is named twice, for `%s` and for `%s`", paths[n], port_name(other), port_name(n));
    }
    if (!any) lw_fail("no output is asked for; give one, such as --out %s=F.npy", port_name(model->ports - 1));
    return any;
}

static void report_exit(void) {
    if (!is_in_model) return;
    fprintf(stderr, "%s: error: the model's code called exit(); nothing was written\n", program_invocation_short_name);
    fflush(NULL);
    _exit(BAD_INPUT);
}

int main(int count, char **words) {
    request asked = read_request(words + (count > 0));
    lw_mapping *files = zeros(model->ports, sizeof *files), *streams = zeros(2 * model->ports, sizeof *streams);
    lw_npy *inputs = zeros(model->inputs, sizeof *inputs);
    lw_shape *shapes = zeros(model->ports, sizeof *shapes);
    char **destinations = zeros(model->ports, sizeof *destinations), message[LW_MESSAGE];
    void **arrays = zeros(model->ports, sizeof *arrays);

    for (int n = 0; n < model->inputs; n++) {
        inputs[n] = read_input(&model->port[n], asked.paths[n], &files[n]);
        shapes[n] = inputs[n].shape;
    }
    const char *beside = find_destinations(asked.paths, destinations);
    if (lw_fit(model, asked.sizes, shapes, asked.paths, "--set ", message)) lw_fail("%s", message);
    for (int n = 0; asked.is_dry && n < model->sizes; n++) printf("%s=%ld\n", size_name(n), asked.sizes[n]);
    if (asked.is_dry) return 0;

    int stream_count = 0;
    for (int n = 0; n < model->ports; n++) {
        const lw_port *port = &model->port[n];
        if (n >= model->inputs) {
            char header[LW_NPY_HEADER];
            size_t length = lw_npy_header(header, port->type, &shapes[n]), bytes = lw_npy_bytes(port->type, &shapes[n]);
            files[n] = lw_map_draft(destinations[n] ? destinations[n] : beside, length + bytes);
            arrays[n] = (char *)memcpy(files[n].at, header, length) + length;
        } else if (lw_npy_is_plain(&inputs[n])) {
            arrays[n] = (void *)inputs[n].data;
        } else {
            if (port->is_stream) streams[stream_count++] = files[n];
            files[n] = lw_map_draft(beside, inputs[n].bytes);
            arrays[n] = files[n].at;
        }
        if (port->is_stream) streams[stream_count++] = files[n];
    }
    lw_keep_light(streams, stream_count);
    for (int n = 0; n < model->inputs; n++)
        if (!lw_npy_is_plain(&inputs[n])) lw_npy_convert(&inputs[n], arrays[n]);

    atexit(report_exit);
    is_in_model = 1;
    int fault = model->call(asked.sizes, arrays);
    is_in_model = 0;
    if (fault) lw_fail("%s", model->fault(fault));
    lw_publish(files, destinations, model->ports);
    return 0;
}
