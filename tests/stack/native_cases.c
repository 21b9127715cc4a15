/* The program that test_native.py runs. The first argument names the case. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"
#include "probe.h"

/* GCC would otherwise clone functions under other names, and merge those that are alike. */
#if __has_attribute(noipa)
#define NOINLINE __attribute__((noipa))
#else
#define NOINLINE __attribute__((noinline))
#endif

#define CHECK(condition) check(condition, #condition)

static char **arguments;

static void check(bool holds, const char *condition)
{
    if (!holds) {
        fprintf(stderr, "failed: %s\n", condition);
        exit(1);
    }
}

static inline __attribute__((always_inline)) cg_stack_id inlined(void)
{
    return probe_native(); /* line: inlined */
}

static NOINLINE cg_stack_id leaf(void)
{
    return inlined(); /* line: leaf */
}

static void nested(void)
{
    probe_print_native(probe_nested(leaf));
}

static void lines(void)
{
    probe_print_native(leaf()); /* line: lines */
}

static cg_stack_id descend(unsigned route, int depth);

static NOINLINE cg_stack_id left(unsigned route, int depth)
{
    return descend(route, depth);
}

static NOINLINE cg_stack_id right(unsigned route, int depth)
{
    return descend(route, depth);
}

/* Each route makes a stack of its own, two frames to a level. */
static NOINLINE cg_stack_id descend(unsigned route, int depth)
{
    if (!depth)
        return leaf();
    return (route & 1 ? right : left)(route >> 1, depth - 1);
}

static void deep(void)
{
    probe_print_native(descend(0, 200));
}

static void warm(void)
{
    cg_stack_id ids[3];
    unsigned slow_calls[3];

    for (volatile int i = 0; i < 3; i++) {
        errno = EDOM;
        ids[i] = descend(i == 2, 40);
        CHECK(errno == EDOM);
        slow_calls[i] = probe_slow_calls();
    }
    CHECK(ids[0] && ids[0] == ids[1] && ids[1] != ids[2]);
    /* The second was recognised. */
    CHECK(probe_unwinds() == 2);
    CHECK(slow_calls[0] > 0 && slow_calls[2] == slow_calls[0]);
}

static long resident_bytes(void)
{
    char text[128];
    FILE *file = fopen("/proc/self/statm", "r");

    CHECK(file && fgets(text, sizeof text, file));
    fclose(file);
    return strtol(strchr(text, ' '), NULL, 10) * sysconf(_SC_PAGESIZE);
}

static void overflow(void)
{
    enum { STACKS = 60000 };
    static cg_stack_id ids[STACKS];
    long before = resident_bytes();

    for (unsigned route = 0; route < STACKS; route++)
        ids[route] = descend(route, 50);
    CHECK(resident_bytes() - before < 12 << 20);
    for (unsigned route = 0; route < STACKS - 20000; route++)
        CHECK(probe_native_depth(ids[route]) == 0);
    probe_print_native(ids[STACKS - 4000]);
    probe_print_native(ids[STACKS - 1]);
}

static cg_stack_id through_plugin(const char *path, void **address)
{
    void *plugin = dlopen(path, RTLD_NOW);

    CHECK(plugin);
    *address = dlsym(plugin, "plugin_entry");
    CHECK(chdir("/") == 0);

    /* Often enough for the stack to be recognised without a look at its modules. */
    cg_stack_id id = 0;
    for (volatile int i = 0; i < 8; i++)
        id = ((cg_stack_id(*)(void)) * address)();
    CHECK(dlclose(plugin) == 0);
    return id;
}

static void plugin(void)
{
    void *address;
    cg_stack_id id = through_plugin(arguments[0], &address);

    CHECK(probe_passes_through(id, "libplug") && !probe_passes_through(id, "plug"));
    CHECK(!probe_passes_through(leaf(), "libplug") && !probe_passes_through(0, ""));
    probe_print_native(id);
}

/* Loads two plugins in turn. With a third argument, the second takes over the first one's path. */
static void reload(void)
{
    cg_stack_id ids[2];
    void *addresses[2];

    /* What the first capture maps would otherwise take the hole that the first plugin leaves. */
    leaf();
    for (volatile int i = 0; i < 2; i++) {
        if (i == 1 && arguments[2])
            CHECK(rename(arguments[1], arguments[0]) == 0);
        ids[i] = through_plugin(arguments[arguments[2] ? 0 : i], &addresses[i]);
    }
    CHECK(addresses[0] == addresses[1]);
    probe_print_native(ids[0]);
    probe_print_native(ids[1]);
}

static void *work_on_small_stack(void *unused)
{
    probe_print_native(descend(0, 3));
    return unused;
}

static void small_stack(void)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, CG_MAX(64 << 10, PTHREAD_STACK_MIN)) == 0);
    CHECK(pthread_create(&thread, &attributes, work_on_small_stack, NULL) == 0);
    pthread_join(thread, NULL);
}

static atomic_bool stopping;

static void *capture_until_stopped(void *unused)
{
    for (unsigned route = 0; !stopping; route++)
        CHECK(descend(route % 64, 6));
    return unused;
}

static void forks(void)
{
    pthread_t threads[2];
    cg_stack_id parents = leaf();

    for (size_t i = 0; i < CG_COUNT(threads); i++)
        CHECK(pthread_create(&threads[i], NULL, capture_until_stopped, NULL) == 0);
    for (int i = 0; i < 100; i++) {
        int status;
        pid_t child = fork();

        if (child == 0)
            _exit(probe_native_depth(leaf()) > 0 && probe_native_depth(parents) == 0 ? 0 : 1);
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    stopping = true;
    for (size_t i = 0; i < CG_COUNT(threads); i++)
        pthread_join(threads[i], NULL);
}

/* Each child loses one allocation, a later one each time, and then has to recover. */
static void no_memory(void)
{
    enum { RECOVERED, NOTHING_LEFT_TO_FAIL = 9 };
    int status = RECOVERED, nth = 0;

    while (status == RECOVERED) {
        nth++;
        if (fork() == 0) {
            probe_fail_allocation(nth);
            probe_print_native(leaf());
            bool failed = probe_fail_allocation(0);
            CHECK(probe_native_depth(leaf()) >= 3);
            _exit(failed ? RECOVERED : NOTHING_LEFT_TO_FAIL);
        }
        CHECK(wait(&status) > 0 && WIFEXITED(status));
        status = WEXITSTATUS(status);
    }
    CHECK(status == NOTHING_LEFT_TO_FAIL && nth > 3);
}

static void problems(void)
{
    CHECK(!probe_python() && !probe_python_version() && !probe_python_problem());
    printf("%s", probe_native_problem() ? probe_native_problem() : "");
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"nested", nested},     {"lines", lines},
        {"deep", deep},         {"warm", warm},
        {"overflow", overflow}, {"plugin", plugin},
        {"reload", reload},     {"small_stack", small_stack},
        {"forks", forks},       {"no_memory", no_memory},
        {"problems", problems},
    };

    arguments = words + 2;
    probe_start();
    for (size_t i = 0; count > 1 && i < CG_COUNT(cases); i++) {
        if (strcmp(words[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
