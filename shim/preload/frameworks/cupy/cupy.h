/* Fences for CuPy's arrays. Its allocator can be chosen only from Python: see allocator.py. */
#ifndef CG_FRAMEWORKS_CUPY_H
#define CG_FRAMEWORKS_CUPY_H

/* The function that Python looks up when it imports cupy.cuda.memory. */
#define CG_CUPY_ENTRY "PyInit_memory"

/* Has Python's main thread run that file soon. It does nothing unless CuPy is being imported. */
void cg_cupy_adopt(void);

#endif
