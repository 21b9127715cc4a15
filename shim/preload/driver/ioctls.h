/* Listening to what libcuda and the kernel driver say to each other. Thread-safe. */
#ifndef CG_DRIVER_IOCTLS_H
#define CG_DRIVER_IOCTLS_H

/* Once, before the driver is initialised. Enters the loader. */
void cg_ioctls_watch(void);

/* Why the kernel driver cannot be asked anything, as a sentence; or NULL. */
const char *cg_ioctls_problem(void);

#endif
