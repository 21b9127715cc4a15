/* What the programs exit with, apart from 0 and from 2 for wrong usage. */
#ifndef CG_BASE_EXIT_STATUS_H
#define CG_BASE_EXIT_STATUS_H

#define CG_EXIT_FAULT 86
#define CG_EXIT_NO_CUDA 87
#define CG_EXIT_TIMED_OUT 124
#define CG_EXIT_OWN_FAILURE 125

#endif
