#include "explain/cause/torch_checks.h"

#include <math.h>
#include <string.h>

#include "base/util.h"
#include "explain/cause/tested.h"
#include "explain/cause/torch_kernels.h"
#include "explain/describe/blamed.h"
#include "explain/memory/torch_structs.h"

/* Anything larger is a pointer, so the layout is not the known one. */
#define LARGEST_BOUND (INT64_C(1) << 36)

struct search {
    const struct cg_torch_kernel *known;
    const cJSON *call;
    const cJSON *kernel;
    const char *asserted;
    struct cg_process *process;
    struct cg_bad_value *found;
};

static const cJSON *param_at(const struct search *search, int position)
{
    return cg_torch_param(search->kernel, search->known, position);
}

static uint64_t number_at(const struct search *search, int position)
{
    return cg_json_word(param_at(search, position), "value");
}

/* A layout that was misread would hardly give a tensor that lies within one of the arguments. */
static bool scan(const struct search *search, const struct cg_check *check)
{
    double bytes = cg_element_size(check->operand.element);

    for (int i = 0; i < check->operand.dims; i++)
        bytes +=
            ((double)check->operand.shape[i].size - 1) * (double)check->operand.shape[i].stride;
    CG_JSON_EACH (buffer, cg_json_get(search->call, "buffers"))
        if (cg_json_word(buffer, "address") == check->operand.address &&
            bytes <= (double)cg_buffer_room(buffer))
            return cg_bad_value_scan(search->found, check, search->process);
    return false;
}

static void set_contiguous(struct cg_operand *operand, uint64_t count)
{
    operand->dims = 1;
    operand->shape[0] = (struct cg_dim){count, cg_element_size(operand->element)};
}

static bool scan_pointer(const struct search *search, struct cg_check *check)
{
    const struct cg_torch_kernel *known = search->known;
    uint64_t count = known->count == CG_NONE ? 1 : number_at(search, known->count);
    uint64_t next = number_at(search, known->count + 1);

    if (known->passing == CG_ROWS) {
        check->row_length = next;
        count *= next;
    } else if (known->passing == CG_MAPS && next) {
        const cJSON *blocks = cg_json_first(cg_json_get(search->kernel, "grid"));

        check->row_length = count;
        count *= blocks ? (uint64_t)blocks->valueint / next : 0;
    }
    check->operand.address = number_at(search, known->operand);
    check->operand.element =
        cg_element_of_type(cg_json_text(param_at(search, known->operand), "type"));
    /* Where negative indices may be allowed, the last parameter says whether they are. */
    check->wraps = known->wraps &&
                   number_at(search, cg_json_length(cg_json_get(search->kernel, "params")) - 1);
    set_contiguous(&check->operand, count);
    return scan(search, check);
}

static bool scan_accessor(const struct search *search, struct cg_check *check)
{
    struct cg_operand scores = {0};

    if (!cg_read_accessor(&scores, param_at(search, search->known->bound)))
        return false;
    check->bound = (int64_t)scores.shape[1].size;
    return cg_read_accessor(&check->operand, param_at(search, search->known->operand)) &&
           scan(search, check);
}

static bool scan_iterator(const struct search *search, struct cg_check *check)
{
    const struct cg_torch_kernel *known = search->known;
    const char *name = cg_json_words(search->kernel, "name");
    const cJSON *closure = param_at(search, 1);
    uint64_t members = cg_read_offset_calculator(&check->operand, closure, known->column,
                                                 known->count, number_at(search, 0));
    uint64_t tensors = 1;

    /* Advanced indexing has the number of tensors, then arrays of them, of bounds and of strides.
     */
    if (known->bound > CG_MOST_DIMS) {
        bool fits =
            cg_json_word(closure, "size") == members + 8 * (known->bound + 2 * CG_MOST_DIMS + 1);

        tensors = fits ? cg_param_field(closure, members + 8 * (known->operand - 1), 8) : 0;
    }
    check->operand.element =
        cg_template_element(name, "gather_internal_kernel<", 2,
                            cg_template_element(name, "fill_internal_kernel<", 1, CG_INT64));
    for (uint64_t i = 0; members && i < tensors && tensors <= CG_MOST_DIMS; i++) {
        check->operand.address = cg_param_field(closure, members + 8 * (known->operand + i), 8);
        check->bound = (int64_t)cg_param_field(closure, members + 8 * (known->bound + i), 8);
        if (check->bound > 0 && check->bound < LARGEST_BOUND && scan(search, check))
            return true;
    }
    return false;
}

/* The output comes first among the three pointers, then the input and the target. */
static bool scan_elementwise(const struct search *search, struct cg_check *check, int column)
{
    const cJSON *params = cg_json_get(search->kernel, "params");
    const cJSON *pointers = cg_json_at(params, 2);
    uint64_t count = cg_json_word(cg_json_first(params), "value");
    uint64_t start = 0;

    for (const char *at = cg_json_words(search->kernel, "name");
         !cg_element_is_float(check->operand.element) && (at = strstr(at, "{lambda(")); at++)
        check->operand.element = cg_element_of_type(at + strlen("{lambda("));
    set_contiguous(&check->operand, count);
    if (!pointers && !(start = cg_read_offset_calculator(
                           &check->operand, pointers = cg_json_at(params, 1), column, 3, count)))
        return false;
    check->operand.address = cg_param_field(pointers, start + 8 * column, 8);
    return cg_element_is_float(check->operand.element) &&
           (start || cg_json_word(pointers, "size") == 3 * 8) && scan(search, check);
}

static bool is_no_probability(double number)
{
    return !(number >= 0 && isfinite(number));
}

/* The tensor lies some kernels back, and that the flag came from it is inferred. */
static bool scan_behind_flag(const struct search *search)
{
    bool is_sampling = strstr(search->asserted, "probability");
    struct cg_tested tested;

    if (!cg_tested_find(search->process, search->call, number_at(search, 0),
                        is_sampling ? is_no_probability : NULL, &tested))
        return false;

    struct cg_check check = {.subject = tested.bound  ? CG_INDEX
                                        : is_sampling ? CG_PROBABILITY
                                                      : CG_STATED,
                             .operand = {.address = tested.address, .element = tested.type},
                             .row_length = tested.count ? tested.row_length : 0,
                             .bound = tested.bound,
                             .wraps = true};
    set_contiguous(&check.operand, CG_MAX(tested.count, tested.first + 1));
    *search->found = (struct cg_bad_value){.check = check};
    if (tested.count)
        cg_bad_value_scan(search->found, &check, search->process);
    else
        cg_bad_value_add(search->found,
                         tested.address + tested.first * cg_element_size(tested.type), tested.bits);
    search->found->is_proven = false;
    search->found->total *= tested.is_count_known;
    return search->found->count;
}

static bool compare_sum(const struct search *search, struct cg_check *check)
{
    const struct cg_torch_kernel *known = search->known;
    bool is_mask = known->passing == CG_LAST_SUM;
    uint64_t count = is_mask ? 1 : number_at(search, known->count);
    int64_t sum;
    uint8_t last = 0;

    if (!count ||
        !cg_process_read(search->process,
                         number_at(search, known->operand) + (count - 1) * sizeof sum, &sum,
                         sizeof sum) ||
        (is_mask && !cg_process_read(search->process, number_at(search, known->operand + 1), &last,
                                     sizeof last)) ||
        sum > LARGEST_BOUND)
        return false;
    sum += last != 0;
    if (is_mask ? sum <= check->bound : sum == check->bound)
        return false;
    /* The repeats themselves come just before their sums. */
    check->operand.address = is_mask ? 0 : number_at(search, known->operand - 1);
    *search->found = (struct cg_bad_value){.check = *check, .is_proven = true};
    cg_bad_value_add(search->found, 0, (uint64_t)sum);
    return true;
}

static bool scan_as_passed(const struct search *search)
{
    const struct cg_torch_kernel *known = search->known;
    struct cg_check check = {
        .subject = known->subject,
        .bound = (int64_t)(number_at(search, known->bound) *
                           (known->bounds_area ? number_at(search, known->bound + 1) : 1)),
        .wraps = known->wraps,
        .has_ignored = known->ignored,
        .ignored = (int64_t)number_at(search, known->ignored),
    };

    switch (known->passing) {
    case CG_TENSOR_INFO:
        return cg_read_tensor_info(&check.operand, param_at(search, known->operand)) &&
               scan(search, &check);
    case CG_ACCESSOR:
        return scan_accessor(search, &check);
    case CG_ITERATOR:
        return scan_iterator(search, &check);
    case CG_ELEMENTWISE:
        return (!strstr(search->asserted, "target") && scan_elementwise(search, &check, 1)) ||
               (!strstr(search->asserted, "input") && scan_elementwise(search, &check, 2));
    case CG_FLAG:
        return scan_behind_flag(search);
    case CG_SUMS:
    case CG_LAST_SUM:
        return compare_sum(search, &check);
    default:
        return scan_pointer(search, &check);
    }
}

bool cg_torch_find(struct cg_bad_value *found, const cJSON *assertion, const cJSON *call,
                   struct cg_process *process)
{
    const cJSON *kernel = cg_json_get(call, "kernel");
    struct search search = {cg_torch_kernel_of(kernel),       call,    kernel,
                            cg_json_words(assertion, "text"), process, found};

    for (; search.known; search.known = cg_torch_next_check(search.known))
        if (search.known->passing && (!search.known->shape || param_at(&search, 0)) &&
            (!assertion || strstr(search.asserted, search.known->asserted)) &&
            scan_as_passed(&search))
            return true;
    return false;
}
