// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Where each architecture keeps a call's number and arguments.
#pragma once
#include "kernel.h"
#include "messages.h"

#ifdef TARGET_aarch64

#define X32_BIT 0
#define SYSCALL_NUMBER(regs) ((regs)->syscallno)
#define INSTRUCTION_POINTER(regs) ((regs)->pc)

INLINE bool is_compat(struct task_struct *task)
{
    enum { TIF_32BIT = 22 };
    return task->thread_info.flags >> TIF_32BIT & 1;
}

INLINE void read_arguments(struct pt_regs *regs, bool compat, u64 args[6])
{
    u64 mask = compat ? 0xffffffff : -1;
    args[0] = regs->orig_x0 & mask, args[1] = regs->regs[1] & mask, args[2] = regs->regs[2] & mask;
    args[3] = regs->regs[3] & mask, args[4] = regs->regs[4] & mask, args[5] = regs->regs[5] & mask;
}

#else

#define X32_BIT 0x40000000
#define SYSCALL_NUMBER(regs) ((regs)->orig_ax)
#define INSTRUCTION_POINTER(regs) ((regs)->ip)

// True within a 32-bit call, which a 64-bit program can make too.
INLINE bool is_compat(struct task_struct *task)
{
    enum { TS_COMPAT = 2 };
    return task->thread_info.status & TS_COMPAT;
}

INLINE void read_arguments(struct pt_regs *regs, bool compat, u64 args[6])
{
    if (compat) {
        args[0] = (u32)regs->bx, args[1] = (u32)regs->cx, args[2] = (u32)regs->dx;
        args[3] = (u32)regs->si, args[4] = (u32)regs->di, args[5] = (u32)regs->bp;
        // Merging the branches' loads would give them variable offsets, which the verifier refuses.
        BARRIER();
    } else {
        args[0] = regs->di, args[1] = regs->si, args[2] = regs->dx;
        args[3] = regs->r10, args[4] = regs->r8, args[5] = regs->r9;
    }
}

#endif
