/* Rules for the libraries, the driver, the environment and the hardware under a program. */
#ifndef CG_RULES_INSTALLATION_H
#define CG_RULES_INSTALLATION_H

#include "base/text.h"
#include "preload/state/record.h"

/* installation_cudnn.c: before and after any cuDNN call. Slow only at a function's first. */
void cg_installation_check_cudnn(struct cg_record *call);

/* installation.c: after any call of the driver or the runtime. */
void cg_installation_check(struct cg_record *call);

/* Whether CUDA_VISIBLE_DEVICES changed after CUDA started. If so, appends a sentence on it. */
bool cg_visible_devices_changed(struct cg_text *text);

void cg_installation_explain_fault(struct cg_record *call, int code);

/* installation_hardware.c */
void cg_hardware_explain_fault(struct cg_record *call, int code, int device);

#endif
