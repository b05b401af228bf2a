// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Opens, reads, writes, mappings and execution. The kernel has checked the file's permissions by then.
#pragma once
#include "files.h"
#include "registers.h"

enum { PROT_EXEC = 4, MAP_SHARED = 1, VM_EXEC = 4 };

INLINE int report_open_file(struct audience *audience, struct file *file, u32 action, u32 ops)
{
    struct workspace *space = begin_act(audience->thread, action, ops);
    if (!space)
        return 0;
    set_file(space, file);
    return report_file(space, audience->slots);
}

BEFORE(security_file_open)
{
    struct file *file = (void *)context[0];
    struct audience audience;
    // Only now is it certain that an open with O_CREAT found no file.
    if (file->f_mode & FMODE_CREATED && find_audience(&audience, BIT(OP_DIRECTORY)))
        report_open_file(&audience, file, DID_CREATE, BIT(OP_DIRECTORY));
    if (!find_audience(&audience, BIT(OP_OPEN) | BIT(OP_READ) | BIT(OP_WRITE)))
        return 0;
    _Static_assert(FMODE_READ == BIT(OP_READ) && FMODE_WRITE == BIT(OP_WRITE), "modes are operations");
    u32 ops = BIT(OP_OPEN) | (file->f_mode & (FMODE_READ | FMODE_WRITE));
    return report_open_file(&audience, file, DID_OPEN, ops);
}

// Every way of moving data passes here: sendfile, splice, copy_file_range, clones, AIO and io_uring too.
BEFORE(security_file_permission)
{
    struct file *file = (void *)context[0];
    bool writes = context[1] & MAY_WRITE;
    struct audience audience;
    if (!(writes ? find_audience(&audience, BIT(OP_WRITE)) : find_audience(&audience, BIT(OP_READ))))
        return 0;
    u32 type = AS(file___more, file)->f_inode->i_mode & S_IFMT;
    struct switches *switches = element(&switchboard, 0);
    if (type == S_IFSOCK || !switches)
        return 0;
    if (audience.thread->transferred_file == address_of(file) && type != S_IFDIR) {
        audience.thread->deferred = audience.slots & switches->with_data;
        audience.slots &= ~audience.thread->deferred;
    }
    u32 action = writes ? DID_WRITE : type == S_IFDIR ? DID_LIST : DID_READ;
    return report_open_file(&audience, file, action, writes ? BIT(OP_WRITE) : BIT(OP_READ));
}

// A monitor that wants data is told of a read or a write when it is over.
INLINE int begin_transfer(u64 *context, u32 op)
{
    struct audience audience;
    if (find_audience(&audience, BIT(op)))
        audience.thread->transferred_file = address_of((void *)context[0]);
    return 0;
}

INLINE int end_transfer(u64 *context, u32 op, bool is_vector, s64 result)
{
    struct thread *thread = known_thread();
    if (!thread || !thread->transferred_file)
        return 0;
    u64 slots = thread->deferred;
    thread->transferred_file = thread->deferred = 0;
    if (!slots || result == -ERESTARTSYS || result == -EAGAIN)
        return 0;
    struct workspace *space = begin_act(thread, op == OP_READ ? DID_READ : DID_WRITE, BIT(op));
    if (!space)
        return 0;
    set_file(space, (void *)context[0]);
    if (result >= 0) {
        u64 shape = !is_vector ? FLAT : is_compat(bpf_get_current_task_btf()) ? COMPAT_VECTOR : USER_VECTOR;
        space->act.buffers = (struct buffers){address_of((void *)context[1]), context[2], shape};
        set_size(space, result);
    }
    return report_file(space, slots);
}

BEFORE(vfs_read) { return begin_transfer(context, OP_READ); }
BEFORE(vfs_readv) { return begin_transfer(context, OP_READ); }
BEFORE(vfs_write) { return begin_transfer(context, OP_WRITE); }
BEFORE(vfs_writev) { return begin_transfer(context, OP_WRITE); }
AFTER(vfs_read) { return end_transfer(context, OP_READ, false, context[4]); }
AFTER(vfs_readv) { return end_transfer(context, OP_READ, true, context[5]); }
AFTER(vfs_write) { return end_transfer(context, OP_WRITE, false, context[4]); }
AFTER(vfs_writev) { return end_transfer(context, OP_WRITE, true, context[5]); }

// A mapping counts as all the reading and writing that `mprotect` could later allow.
BEFORE(security_mmap_file)
{
    struct file *file = (void *)context[0];
    struct audience audience;
    if (!address_of(file) || !find_audience(&audience, BIT(OP_READ) | BIT(OP_WRITE) | BIT(OP_EXECUTE)))
        return 0;
    u32 ops = BIT(OP_READ) | (context[1] & PROT_EXEC ? BIT(OP_EXECUTE) : 0);
    if (context[2] & MAP_SHARED && file->f_mode & FMODE_WRITE)
        ops |= BIT(OP_WRITE);
    return report_open_file(&audience, file, DID_MAP, ops);
}

BEFORE(security_file_mprotect)
{
    struct vm_area_struct *area = (void *)context[0];
    struct file *file = area->vm_file;
    struct audience audience;
    if (!(context[2] & PROT_EXEC) || area->vm_flags & VM_EXEC || !address_of(file) ||
        !find_audience(&audience, BIT(OP_EXECUTE)))
        return 0;
    return report_open_file(&audience, file, DID_MAP, BIT(OP_EXECUTE));
}

// For a script, and then for its interpreter.
BEFORE(security_bprm_check)
{
    struct audience audience;
    if (!find_audience(&audience, BIT(OP_EXECUTE)))
        return 0;
    return report_open_file(&audience, AS(linux_binprm, context[0])->file, DID_EXECUTE, BIT(OP_EXECUTE));
}
