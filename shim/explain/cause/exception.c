#include "explain/cause/exception.h"

#include <inttypes.h>
#include <stdlib.h>

#include "api/generated/driver.h"
#include "base/loaded.h"
#include "explain/cause/address.h"
#include "explain/code/cubin.h"
#include "explain/describe/page.h"

#define LARGEST_CUBIN (256 << 20)
#define NAME_LIMIT 120
#define ASSERTION_LIMIT 300
/* What a block may have without asking for more. */
#define ORDINARY_SHARED_BYTES (48 << 10)

static const cJSON *part_of(const cJSON *event, const char *name)
{
    return cg_json_get(cg_json_get(event, "error"), name);
}

void cg_exception_explain(cJSON *event, struct cg_process *process)
{
    const cJSON *exception = part_of(event, "exception");
    cJSON *cubin = exception || part_of(event, "access")
                       ? cg_process_ask(process, "cubin", cg_json_object())
                       : NULL;
    uint64_t size = cg_json_word(cubin, "size");
    char *image = size && size <= LARGEST_CUBIN ? malloc(size) : NULL;

    if (image && cg_process_read(process, cg_json_word(cubin, "address"), image, size))
        cg_json_set(cg_json_get(event, "error"), "device_code",
                    cg_cubin_describe(image, size, cg_json_words(cubin, "symbol"),
                                      cg_json_get(exception, "offset")
                                          ? cg_json_word(exception, "offset")
                                          : CG_NO_OFFSET));
    free(image);
    cg_json_delete(cubin);
}

void cg_internals_explain(cJSON *event, struct cg_process *process)
{
    if (!part_of(event, "code") || part_of(event, "internals"))
        return;

    cJSON *answer = cg_process_ask(process, "unreadable", cg_json_object());
    if (cg_json_text(answer, "refusal"))
        cg_json_set(cg_json_member(cg_json_get(event, "error"), "internals"), "problem",
                    cg_json_string(cg_json_text(answer, "refusal")));
    cg_json_delete(answer);
}

static void append_size(struct cg_page *page, const char *before, uint64_t bytes, const char *after)
{
    cg_text_printf(page->text, "%s", before);
    cg_text_size(page->text, (double)bytes);
    cg_text_printf(page->text, "%s", after);
}

/* The launch's shape, if it is certain which one it was. */
static const cJSON *guilty_kernel(const cJSON *event)
{
    const cJSON *culprit = cg_json_get(event, "culprit");

    return cg_json_is(culprit, "certainty", "exact")
               ? cg_json_get(cg_json_first(cg_json_get(culprit, "calls")), "kernel")
               : NULL;
}

static void append_shared_given(struct cg_page *page, const cJSON *event)
{
    const cJSON *kernel = guilty_kernel(event);
    uint64_t declared = cg_json_word(part_of(event, "device_code"), "static_shared_bytes");

    if (!cg_json_get(kernel, "shared_bytes"))
        return;
    cg_text_printf(page->text, "; the launch gave %" PRIu64 " bytes of dynamic shared memory",
                   cg_json_word(kernel, "shared_bytes"));
    if (declared)
        cg_text_printf(page->text, ", beside %" PRIu64 " static", declared);
}

static void add_shared_limit(struct cg_page *page, const cJSON *event)
{
    uint64_t most = cg_json_word(part_of(event, "limits"), "shared_bytes");

    cg_page_add(page, CG_PROSE, "limit");
    cg_text_printf(page->text, "if the index is right, pass more in <<<grid, block, bytes>>>");
    if (most > ORDINARY_SHARED_BYTES) {
        append_size(page, ": up to ", ORDINARY_SHARED_BYTES, ", or ");
        append_size(page, "", most, " with cudaFuncAttributeMaxDynamicSharedMemorySize");
    }
}

static void add_stack_limit(struct cg_page *page, const cJSON *event)
{
    uint64_t bytes = cg_json_word(part_of(event, "limits"), "stack_bytes");

    cg_page_add(page, CG_PROSE, "limit");
    if (bytes)
        cg_text_printf(page->text, "the stack limit is %" PRIu64 " bytes a thread; ", bytes);
    cg_text_printf(page->text, "cudaDeviceSetLimit(cudaLimitStackSize, bytes) raises it");
}

static void say_out_of_range(struct cg_page *page, const cJSON *event, const cJSON *exception)
{
    if (cg_json_is(exception, "space", "shared")) {
        cg_text_printf(page->text, "shared memory was overrun by %s",
                       cg_an_access(exception, "operation"));
        append_shared_given(page, event);
        add_shared_limit(page, event);
    } else if (cg_json_is(exception, "space", "local")) {
        cg_text_printf(page->text,
                       "%s fell outside the thread's stack: an index into a local array is out of "
                       "range, or the stack overflowed",
                       cg_an_access(exception, "operation"));
        add_stack_limit(page, event);
    } else {
        cg_text_printf(page->text,
                       "%s fell outside the block's shared memory or the thread's stack",
                       cg_an_access(exception, "operation"));
        append_shared_given(page, event);
    }
}

static void say_stack_overflow(struct cg_page *page, const cJSON *event, const cJSON *exception)
{
    (void)exception;
    cg_text_printf(page->text, "a thread's stack overflowed, as by recursion that goes too deep");
    add_stack_limit(page, event);
}

static void say_misaligned(struct cg_page *page, const cJSON *event, const cJSON *exception)
{
    uint64_t address = cg_json_word(exception, "address");
    uint64_t bytes = cg_json_word(exception, "bytes");

    (void)event;
    cg_text_printf(page->text, "%s", cg_an_access(exception, "operation"));
    if (bytes)
        cg_text_printf(page->text, " of %" PRIu64 " bytes", bytes);
    if (cg_json_is(exception, "space", "shared"))
        cg_text_printf(page->text, " in shared memory");
    cg_text_printf(page->text, " was misaligned");
    if (bytes && address % bytes)
        cg_text_printf(page->text, ": %#" PRIx64 " is %" PRIu64 " past a multiple of %" PRIu64,
                       address, address % bytes, bytes);
    else if (address)
        cg_text_printf(page->text, ", at %#" PRIx64, address);
}

bool cg_exception_why(struct cg_page *page, const cJSON *event)
{
    static const struct {
        const char *kind;
        void (*say)(struct cg_page *page, const cJSON *event, const cJSON *exception);
    } kinds[] = {
        {"misaligned", say_misaligned},
        {"out-of-range", say_out_of_range},
        {"stack-overflow", say_stack_overflow},
    };
    const cJSON *exception = part_of(event, "exception");

    /* Of a wild pointer, where it led says more. */
    if (cg_fault_range(cg_json_get(event, "error"), &(uint64_t){0}, &(uint64_t){0}))
        return false;
    for (size_t i = 0; i < CG_COUNT(kinds); i++) {
        if (cg_json_is(exception, "kind", kinds[i].kind)) {
            cg_page_add(page, CG_KEY, "why");
            kinds[i].say(page, event, exception);
            return true;
        }
    }
    return false;
}

/* Without an exception, the library looks for the cubin only if the access was near NULL. */
bool cg_exception_heap(struct cg_page *page, const cJSON *event)
{
    uint64_t bytes = cg_json_word(part_of(event, "limits"), "heap_bytes");

    if (part_of(event, "exception") ||
        !cg_json_is_true(part_of(event, "device_code"), "calls_malloc"))
        return false;
    cg_page_add(page, CG_PROSE, "limit");
    cg_text_printf(page->text, "the kernel calls malloc, which returns NULL once the device heap");
    if (bytes)
        append_size(page, " of ", bytes, "");
    cg_text_printf(page->text,
                   " is full; cudaDeviceSetLimit(cudaLimitMallocHeapSize, bytes) before "
                   "the first such launch raises it");
    return true;
}

static void append_position(struct cg_page *page, const cJSON *assertion, const char *name)
{
    const cJSON *position = cg_json_get(assertion, name);

    if (!cg_json_first(position))
        return;
    cg_text_printf(page->text, ", %s ", name);
    cg_page_tuple(page, position);
}

bool cg_is_assertion(const cJSON *error)
{
    return cg_json_word(error, "code") == CUDA_ERROR_ASSERT || cg_json_get(error, "assertion");
}

bool cg_assertion_row(struct cg_page *page, const cJSON *event)
{
    const cJSON *assertion = part_of(event, "assertion");

    if (!assertion)
        return false;
    cg_page_row(page, "assertion");
    cg_text_printf(page->text, "`");
    cg_text_printable(page->text, cg_json_words(assertion, "text"), ASSERTION_LIMIT);
    cg_text_printf(page->text, "` failed");
    if (*cg_json_words(assertion, "file")) {
        cg_text_printf(page->text, " at ");
        cg_text_printable(page->text, cg_file_name(cg_json_words(assertion, "file")), NAME_LIMIT);
        cg_text_printf(page->text, ":%" PRIu64, cg_json_word(assertion, "line"));
    }
    append_position(page, assertion, "block");
    append_position(page, assertion, "thread");
    return true;
}

bool cg_internals_row(struct cg_page *page, const cJSON *event)
{
    const char *problem = cg_json_words(part_of(event, "internals"), "problem");

    cg_page_prose(page, "not known", problem);
    return *problem;
}
