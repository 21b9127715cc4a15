/* The trace reader, through to each of the reports of `cudaguard show`. */
#include <dlfcn.h>
#include <errno.h>
#include <getopt.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/show/show.h"
#include "cli/usage.h"
#include "fuzz/fuzz.h"
#include "trace/json.h"

#define MOST_NODES 20000

int __real_stat(const char *path, struct stat *status);
char *__real_realpath(const char *path, char *resolved);

static int files[2];
static char paths[2][32];
static bool is_showing;

/* Traces name source files and libraries. Those of a made-up one must not lead anywhere. */
int __wrap_stat(const char *path, struct stat *status)
{
    if (!is_showing || strcmp(path, paths[0]) == 0 || strcmp(path, paths[1]) == 0)
        return __real_stat(path, status);
    errno = ENOENT;
    return -1;
}

char *__wrap_realpath(const char *path, char *resolved)
{
    if (!is_showing)
        return __real_realpath(path, resolved);
    errno = ENOENT;
    return NULL;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    cg_json_start(dlopen(CG_JSON_LIBRARY, RTLD_NOW), dlsym);
    REQUIRE(cg_json_is_available());
    for (size_t i = 0; i < CG_COUNT(files); i++) {
        files[i] = memfd_create("trace", 0);
        snprintf(paths[i], sizeof paths[i], "/proc/self/fd/%d", files[i]);
    }
    return 0;
}

static int show(char *format, char *first, char *second)
{
    char *words[] = {"show", format, first, second, NULL};

    optind = 0;
    is_showing = true;
    int status = cg_show_main(second ? 4 : 3, words);
    is_showing = false;
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < CG_COUNT(files); i++)
        REQUIRE(ftruncate(files[i], 0) == 0 && pwrite(files[i], data, size, 0) == (ssize_t)size);
    fuzz_begin_listening();

    /* Two traces get the overview of a job. */
    int status = show("--all-frames", paths[0], size % 2 ? paths[1] : NULL);
    REQUIRE(status == 0 || status == CG_EXIT_USAGE);
    if (status == 0)
        REQUIRE(show("--markdown", paths[0], NULL) == 0 && show("--html", paths[0], NULL) == 0);
    fuzz_require_printable_output();
    return 0;
}

static size_t list_nodes(cJSON *parent, cJSON **nodes, size_t count)
{
    for (cJSON *node = cg_json_first(parent); node && count < MOST_NODES; node = node->next) {
        nodes[count] = node;
        count = list_nodes(node, nodes, count + 1);
    }
    return count;
}

/* A copy of another part of the trace, or a value that readers forget to expect. */
static cJSON *odd_value(const cJSON *other, unsigned *seed)
{
    static const char *const values[] = {
        "null",
        "true",
        "[]",
        "{}",
        "[null,1,\"\",[],{}]",
        "0",
        "-1",
        "0.5",
        "2147483648",
        "-2147483649",
        "1e19",
        "-1e19",
        "1e999",
        "\"\"",
        "\"/\"",
        "\"0x\"",
        "\"0xffffffffffffffff\"",
        "\"-9223372036854775808\"",
        "\"%s%n\"",
        "\"\\u001b[2J\\u009b\\u202e\\n\\t\"",
        "\"\xff\xc3\"",
        "\"<b>```|&\"",
        "\"a<b<c(\"",
        "\"/home/\"",
    };
    char *copy = rand_r(seed) % 3 ? NULL : cg_json_print(other, false);
    cJSON *value = cg_json_parse(copy ? copy : PICK(seed, values), NULL);

    cg_json_free_text(copy);
    return value;
}

static void swap_values(cJSON *a, cJSON *b)
{
    cJSON old = *a;

    a->type = b->type, a->child = b->child;
    a->valuestring = b->valuestring, a->valuedouble = b->valuedouble, a->valueint = b->valueint;
    b->type = old.type, b->child = old.child, b->valuestring = old.valuestring;
}

/* Most changes of bytes get no further than the parser. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    static cJSON *nodes[MOST_NODES];
    char *text = fuzz_string(data, size);
    cJSON *trace = rand_r(&seed) % 4 ? cg_json_parse(text, NULL) : NULL;
    size_t count = list_nodes(trace, nodes, 0);

    free(text);
    if (!count) {
        cg_json_delete(trace);
        return LLVMFuzzerMutate(data, size, room);
    }

    cJSON *node = nodes[(size_t)rand_r(&seed) % count];
    cJSON *value = odd_value(nodes[(size_t)rand_r(&seed) % count], &seed);
    if (node->string && *node->string && rand_r(&seed) % 8 == 0)
        *node->string = '_';
    else if (value)
        swap_values(node, value);
    text = cg_json_print(trace, false);
    size = fuzz_replace(data, size, room, text);
    cg_json_free_text(text);
    cg_json_delete(value);
    cg_json_delete(trace);
    return size;
}
