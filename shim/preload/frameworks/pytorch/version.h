/* Which PyTorch this process has loaded. */
#ifndef CG_FRAMEWORKS_PYTORCH_VERSION_H
#define CG_FRAMEWORKS_PYTORCH_VERSION_H

struct cg_torch_version {
    int major; /* 0 if it cannot be told */
    int minor;
};

/* Enters the loader and reads a file: ask once. */
struct cg_torch_version cg_torch_version(void);

#endif
