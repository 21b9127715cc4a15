/* The process and the machine: what a bug report needs besides the calls. */
#ifndef CG_REPORT_PROCESS_JSON_H
#define CG_REPORT_PROCESS_JSON_H

#include "preload/report/memory_json.h"

cJSON *cg_process_json(const struct cg_memory_totals *totals);
cJSON *cg_devices_json(const struct cg_memory_totals *totals);
cJSON *cg_driver_json(const cJSON *libraries);
cJSON *cg_libraries_json(void);

#endif
