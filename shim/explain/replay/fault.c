#include "explain/replay/fault.h"

#include "api/generated/driver.h"
#include "api/trap.h"
#include "explain/cause/address.h"

struct cg_fault cg_fault_of_error(const cJSON *error)
{
    struct cg_fault fault = {.code = (int)cg_json_word(error, "code")};

    if (cg_json_get(error, "assertion"))
        fault.code = CUDA_ERROR_ASSERT;
    if (!cg_fault_range(error, &fault.start, &fault.span)) {
        fault.start = cg_json_word(cg_json_get(error, "exception"), "address");
        fault.span = fault.start != 0;
    }
    return fault;
}

struct cg_fault cg_fault_of_replay(const struct cg_outcome_of_replay *outcome)
{
    if (outcome->has_page)
        return (struct cg_fault){outcome->code, outcome->page, CG_FAULT_PAGE};
    return (struct cg_fault){outcome->code, outcome->exception_address,
                             outcome->exception_address != 0};
}

/* One wild pointer gives either of two errors, and one trap any of three. */
static int kind_of(int code)
{
    return code == CUDA_ERROR_INVALID_ADDRESS_SPACE ? CUDA_ERROR_ILLEGAL_ADDRESS
           : cg_code_is_trap(code)                  ? CUDA_ERROR_LAUNCH_FAILED
                                                    : code;
}

enum cg_likeness cg_faults_compare(struct cg_fault a, struct cg_fault b)
{
    if (kind_of(a.code) != kind_of(b.code))
        return CG_OTHER_ERROR;
    if (!a.span || !b.span)
        return CG_SAME_ERROR;
    return cg_fault_holds(a, b.start) || cg_fault_holds(b, a.start) ? CG_SAME_ADDRESS
                                                                    : CG_OTHER_ADDRESS;
}
