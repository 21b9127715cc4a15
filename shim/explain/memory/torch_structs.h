/* The structs in which PyTorch passes tensors to its kernels. Each reader checks what it can. */
#ifndef CG_EXPLAIN_MEMORY_TORCH_STRUCTS_H
#define CG_EXPLAIN_MEMORY_TORCH_STRUCTS_H

#include "explain/memory/bad_value.h"

/* `size` bytes of a parameter that is passed by value; 0 beyond its end. */
uint64_t cg_param_field(const cJSON *param, uint64_t offset, unsigned size);

/* Template argument `index` of the first `name`, which ends in '<'; `otherwise` if it has fewer. */
enum cg_element cg_template_element(const char *text, const char *name, int index,
                                    enum cg_element otherwise);

/* These return false if the parameter is not laid out as expected. */
bool cg_read_tensor_info(struct cg_operand *operand, const cJSON *param);
bool cg_read_accessor(struct cg_operand *operand, const cJSON *param);

/* Where the members that follow an OffsetCalculator for so many operands start. */
uint64_t cg_after_offsets(uint64_t operands);

/*
 * The shape of operand `column` of `columns`, from the OffsetCalculator that starts a closure over
 * `count` elements. Returns where the closure's other members start, or 0.
 */
uint64_t cg_read_offset_calculator(struct cg_operand *operand, const cJSON *closure, int column,
                                   int columns, uint64_t count);

#endif
