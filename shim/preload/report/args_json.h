/* A call's arguments, decoded: enums by name, structs by field, descriptors by their setters. */
#ifndef CG_REPORT_ARGS_JSON_H
#define CG_REPORT_ARGS_JSON_H

#include "preload/state/record.h"
#include "trace/json.h"

/* Descriptors held by other descriptors are spelled out only if `is_deep`. */
cJSON *cg_args_json(const struct cg_record *record, bool is_deep);

#endif
