/* The GPUs, who may reach whose memory, and where the calling thread is. Thread-safe. */
#ifndef CG_STATE_DEVICES_H
#define CG_STATE_DEVICES_H

#include <stdbool.h>
#include <stdint.h>

#define CG_MOST_DEVICES 64

struct cg_device {
    char name[96];
    char pci_bus_id[24];
    int major;
    int minor;
    uint64_t memory_total;
    int most_shared_bytes;        /* for a block of a kernel that opts in */
    bool reaches_pageable_memory; /* kernels can use ordinary host memory, as with HMM or Grace */
    bool is_under_mps;            /* so another process's fault ends this one too */
};

/* Asks the driver, once it is initialised and before a context can die. */
void cg_devices_load(void);

/* Whether that has happened in this process. */
bool cg_devices_loaded(void);

int cg_device_count(void);

/* NULL if there is no such device. */
const struct cg_device *cg_device(int index);

/* The device of the calling thread's context, or -1. */
int cg_device_current(void);

/* The device of any live context, or -1. */
int cg_device_of_context(uint64_t context);

/* The handle that the driver gave for a device's primary context; 0 until it has. */
void cg_primary_context_note(int device, uint64_t context);
uint64_t cg_primary_context(int device);

/* Counts contexts of device `from` that were given access to plain allocations of device `to`. */
void cg_peer_access_change(int from, int to, int change);
bool cg_peer_access_enabled(int from, int to);

#endif
