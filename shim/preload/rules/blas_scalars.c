#include "preload/rules/blas_scalars.h"

#include <inttypes.h>

#include "preload/host/peek.h"
#include "preload/rules/buffers.h"
#include "preload/rules/findings.h"

#define LARGEST_SCALAR 16

static enum cg_rule rule_of_home(const struct cg_record *call, const struct cg_scalar *scalar)
{
    enum cg_check check = call->function->check;
    /* A reduction's result is copied to its place, and a copy may find the device by itself. */
    bool may_work = scalar->home == CG_SCALAR_ON_HOST &&
                    (check == CG_CHECK_BLAS_REDUCE || check == CG_CHECK_BLAS_DOT);

    return may_work ? CG_RULE_BLAS_RESULT_ON_DEVICE : CG_RULE_BLAS_POINTER_MODE;
}

static void flag_pointer_mode(struct cg_record *call, const struct cg_scalar *scalar)
{
    bool is_lt = call->function->api == CG_API_CUBLASLT;
    const char *setter = is_lt ? "the descriptor's POINTER_MODE attribute" : "cublasSetPointerMode";
    const char *actual = scalar->home == CG_SCALAR_ON_HOST ? "device" : "host";
    const char *expected = scalar->home == CG_SCALAR_ON_HOST ? "host" : "device";

    cg_flag_with(call, rule_of_home(call, scalar), (struct cg_evidence){.is_urgent = true},
                 "%s (0x%" PRIx64
                 ") is in %s memory, but the pointer mode says that it is on the %s; "
                 "pass a %s pointer, or change the mode with %s",
                 scalar->name, scalar->address, actual, expected, expected, setter);
}

bool cg_scalar_check(struct cg_record *call, const struct cg_scalar *scalar)
{
    if (!scalar->address) {
        cg_flag(call, CG_RULE_BLAS_NULL_POINTER, "%s is NULL, but must point to a value",
                scalar->name);
        return false;
    }
    if (cg_breaks(rule_of_home(call, scalar),
                  (scalar->home == CG_SCALAR_ON_HOST && cg_is_device_only(scalar->address)) ||
                      (scalar->home == CG_SCALAR_ON_DEVICE && cg_is_host_only(scalar->address)))) {
        flag_pointer_mode(call, scalar);
        return false;
    }
    if (scalar->home == CG_SCALAR_ON_DEVICE)
        cg_check_buffer(call, &(struct cg_buffer){.name = scalar->name,
                                                  .address = scalar->address,
                                                  .high = CG_MAX(scalar->bytes, 1),
                                                  .reason = "one value, in device pointer mode"});
    return true;
}

enum cg_scalar_value cg_scalar_read(const struct cg_scalar *scalar)
{
    unsigned char bytes[LARGEST_SCALAR];
    struct cg_allocation allocation;

    /* What the device can reach, work that is still queued may change. */
    if (scalar->home == CG_SCALAR_ON_DEVICE ||
        (scalar->home == CG_SCALAR_ANYWHERE && cg_allocation_find(scalar->address, &allocation)))
        return CG_SCALAR_UNKNOWN;
    if (!scalar->bytes || scalar->bytes > sizeof bytes ||
        !cg_peek(bytes, scalar->address, scalar->bytes))
        return CG_SCALAR_UNKNOWN;

    /* -0 is zero too, in either half of a complex number. */
    bytes[scalar->bytes - 1] &= 0x7f;
    bytes[(scalar->bytes - 1) / 2] &= 0x7f;
    for (unsigned i = 0; i < scalar->bytes; i++)
        if (bytes[i])
            return CG_SCALAR_NONZERO;
    return CG_SCALAR_ZERO;
}
