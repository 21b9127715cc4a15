#include "preload/host/peek.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/util.h"
#include "preload/host/process.h"

#define SMALLEST_PAGE 4096

static CG_THREAD_STATE uintptr_t stack_low;
static CG_THREAD_STATE uintptr_t stack_high;

static void find_stack(void)
{
    pthread_attr_t attributes;
    void *low;
    size_t size;

    stack_low = stack_high = 1;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    if (pthread_attr_getstack(&attributes, &low, &size) == 0) {
        stack_low = (uintptr_t)low;
        stack_high = stack_low + size;
    }
    pthread_attr_destroy(&attributes);
}

/* Only the part in use is sure to be mapped, and a fiber may be running on another stack. */
static bool is_on_own_stack(uint64_t address, size_t size)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);

    if (CG_UNLIKELY(!stack_high))
        find_stack();
    return here >= stack_low && address >= here && address < stack_high &&
           size <= stack_high - address;
}

/* write() too reports a bad address as an error. */
bool cg_peek_through_pipe(void *destination, uint64_t address, size_t size)
{
    char *to = destination;
    const char *from = (const char *)address;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return false;
    while (size) {
        size_t part = CG_MIN(size, PIPE_BUF);

        if (write(ends[1], from, part) != (ssize_t)part || read(ends[0], to, part) != (ssize_t)part)
            break;
        to += part, from += part, size -= part;
    }
    close(ends[0]);
    close(ends[1]);
    return size == 0;
}

/* Not memcpy: in a program under AddressSanitizer, that would report a look at a dead variable. */
__attribute__((no_sanitize("address"))) static void copy_unchecked(char *to, const char *from,
                                                                   size_t size)
{
    typedef uint64_t __attribute__((may_alias, aligned(1))) word;
    size_t at = 0;

    for (; at + sizeof(word) <= size; at += sizeof(word))
        *(word *)(to + at) = *(const volatile word *)(from + at);
    for (; at < size; at++)
        to[at] = ((const volatile char *)from)[at];
}

bool cg_peek(void *to, uint64_t address, size_t size)
{
    if (address < SMALLEST_PAGE)
        return false;
    if (is_on_own_stack(address, size)) {
        copy_unchecked(to, (const char *)address, size);
        return true;
    }

    /* A filter may punish the call by death, cannot be read, and may be added at any time. */
    if (prctl(PR_GET_SECCOMP) > 0)
        return cg_peek_through_pipe(to, address, size);

    struct iovec local = {to, size};
    struct iovec remote = {(void *)address, size};
    ssize_t copied = process_vm_readv(cg_thread_id(), &local, 1, &remote, 1, 0);
    if (copied < 0 && errno != EFAULT)
        return cg_peek_through_pipe(to, address, size);
    return copied == (ssize_t)size;
}

bool cg_peek_string(char *to, uint64_t address, size_t capacity)
{
    for (size_t length = 0; length + 1 < capacity;) {
        size_t to_page_end = SMALLEST_PAGE - (address + length) % SMALLEST_PAGE;
        size_t part = CG_MIN(to_page_end, capacity - 1 - length);

        if (!cg_peek(to + length, address + length, part))
            return false;
        if (memchr(to + length, '\0', part))
            return true;
        length += part;
    }
    to[capacity - 1] = '\0';
    return true;
}
