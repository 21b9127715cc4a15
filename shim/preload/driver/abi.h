/*
 * The calls between libcuda and the kernel driver, as NVIDIA's open kernel modules declare them.
 * Each comment gives NVIDIA's name. branches.def says which releases they hold for.
 */
#ifndef CG_DRIVER_ABI_H
#define CG_DRIVER_ABI_H

#include <stdint.h>
#include <sys/ioctl.h>

/* NV_ESC_CHECK_VERSION_STR */
#define CG_RM_VERSION _IOWR('F', 0xd2, struct cg_rm_version)
#define CG_RM_VERSION_QUERY '2'
struct cg_rm_version {
    uint32_t command;
    uint32_t reply;
    char text[64];
};

/* NV_ESC_RM_ALLOC, with NVOS64_PARAMETERS */
#define CG_RM_ALLOCATE _IOWR('F', 0x2b, struct cg_rm_allocate)
#define CG_RM_DEBUGGER_CLASS 0x83de
struct cg_rm_allocate {
    uint32_t client, parent, object, class;
    uint64_t params, rights;
    uint32_t params_size, flags, status;
};

/* The same, with NVOS21_PARAMETERS */
#define CG_RM_ALLOCATE_SHORT _IOWR('F', 0x2b, struct cg_rm_allocate_short)
struct cg_rm_allocate_short {
    uint32_t client, parent, object, class;
    uint64_t params;
    uint32_t params_size, status;
};

/* NV_ESC_RM_FREE */
#define CG_RM_FREE _IOWR('F', 0x29, struct cg_rm_free)
struct cg_rm_free {
    uint32_t client, parent, object, status;
};

/* NV_ESC_RM_CONTROL */
#define CG_RM_CONTROL _IOWR('F', 0x2a, struct cg_rm_control)
struct cg_rm_control {
    uint32_t client, object, command, flags;
    void *params;
    uint32_t params_size, status;
};

/* NV83DE_CTRL_CMD_DEBUG_READ_ALL_SM_ERROR_STATES */
#define CG_RM_READ_SM_ERRORS 0x83de030c
#define CG_RM_SMS_PER_CALL 100
struct cg_rm_sm_errors {
    uint32_t channel, count;
    struct cg_rm_sm_error {
        uint32_t global_status, warp_status, low_pc, global_mask, warp_mask;
        uint64_t address, pc;
        uint32_t cluster_status, cluster_mask;
    } sms[CG_RM_SMS_PER_CALL];
    uint32_t mmu_fault[3], first_sm;
};

/* NV83DE_CTRL_CMD_DEBUG_READ_MEMORY */
#define CG_RM_READ_MEMORY 0x83de0315
struct cg_rm_read {
    uint32_t memory, length;
    uint64_t offset;
    void *buffer;
};

/* NV83DE_CTRL_CMD_DEBUG_READ_MMU_FAULT_INFO */
#define CG_RM_READ_MMU_FAULTS 0x83de0328
struct cg_rm_mmu_faults {
    struct cg_rm_mmu_fault {
        uint64_t address;
        uint32_t type, access;
    } faults[4];
    uint32_t count;
};

/* UVM_CREATE_EXTERNAL_RANGE. UVM_FREE starts alike, but has had no length since 590. */
#define CG_UVM_CREATE_RANGE 73
#define CG_UVM_FREE 34
struct cg_uvm_range {
    uint64_t base, length;
    uint32_t status;
};

/* UVM_MAP_EXTERNAL_ALLOCATION. The tail follows as many GPUs as the branch has room for. */
#define CG_UVM_MAP 33
struct cg_uvm_map {
    uint64_t base, length, offset;
    struct cg_uvm_gpu {
        uint8_t uuid[16];
        uint32_t attributes[5];
    } gpus[];
};
struct cg_uvm_map_tail {
    uint64_t gpu_count;
    int32_t control_fd;
    uint32_t client, memory, status;
};

/* UVM_UNMAP_EXTERNAL */
#define CG_UVM_UNMAP 66
struct cg_uvm_unmap {
    uint64_t base, length;
    uint8_t uuid[16];
    uint32_t status;
};

_Static_assert(sizeof(struct cg_rm_allocate) == 48 && sizeof(struct cg_rm_sm_errors) == 4824 &&
                   sizeof(struct cg_rm_mmu_faults) == 72 && sizeof(struct cg_uvm_gpu) == 36,
               "the driver's sizes");

#endif
