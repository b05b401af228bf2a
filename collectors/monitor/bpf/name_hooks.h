// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Changes to names and to metadata. These hooks come after the kernel's check of permissions, but are given
// no mount: it is taken from the call's request to write to one.
#pragma once
#include "following.h"

// A request that is refused is never dropped, so it leaves no note.
INLINE int note_mount(u64 mount, int refusal)
{
    struct audience audience;
    if (!refusal && find_audience(&audience, BIT(OP_WRITE) | BIT(OP_METADATA) | BIT(OP_DIRECTORY)))
        audience.thread->mount = mount;
    return 0;
}

INLINE int forget_mount(void)
{
    struct thread *thread = known_thread();
    if (thread)
        thread->mount = thread->is_creating = 0;
    return 0;
}

AFTER(mnt_want_write) { return note_mount(address_of((void *)context[0]), context[1]); }
AFTER(mnt_want_write_file) { return note_mount(address_of(AS(file, context[0])->f_path.mnt), context[1]); }
BEFORE(mnt_drop_write) { return forget_mount(); }
BEFORE(mnt_drop_write_file) { return forget_mount(); }

INLINE struct workspace *begin_change(struct thread *thread, u32 action, u32 op, u64 entry)
{
    struct workspace *space = begin_act(thread, action, BIT(op));
    if (!space)
        return NULL;
    u64 dentry = address_of((void *)entry), mount = thread->mount;
    bool is_its_mount = (u64)READ(AS(vfsmount___more, mount), mnt_sb) == filesystem_of(dentry);
    space->act.place = (struct place){is_its_mount ? mount : 0, dentry};
    space->act.inode = inode_of(dentry);
    return space;
}

INLINE int report_change(u32 action, u32 op, u64 entry, u64 new_entry)
{
    struct audience audience;
    struct workspace *space =
        find_audience(&audience, BIT(op)) ? begin_change(audience.thread, action, op, entry) : NULL;
    if (!space)
        return 0;
    space->act.new_place = (struct place){space->act.place.mount, new_entry};
    return report_file(space, audience.slots);
}

BEFORE(security_inode_mknod) { return report_change(DID_CREATE, OP_DIRECTORY, context[1], 0); }
BEFORE(security_inode_mkdir) { return report_change(DID_MKDIR, OP_DIRECTORY, context[1], 0); }
BEFORE(security_inode_symlink) { return report_change(DID_SYMLINK, OP_DIRECTORY, context[1], 0); }
BEFORE(security_inode_unlink) { return report_change(DID_DELETE, OP_DIRECTORY, context[1], 0); }
BEFORE(security_inode_rmdir) { return report_change(DID_RMDIR, OP_DIRECTORY, context[1], 0); }
BEFORE(security_inode_setxattr) { return report_change(DID_SET_ATTRIBUTE, OP_METADATA, context[1], 0); }
BEFORE(security_inode_removexattr) { return report_change(DID_SET_ATTRIBUTE, OP_METADATA, context[1], 0); }
BEFORE(security_inode_set_acl) { return report_change(DID_SET_ATTRIBUTE, OP_METADATA, context[1], 0); }
BEFORE(security_inode_remove_acl) { return report_change(DID_SET_ATTRIBUTE, OP_METADATA, context[1], 0); }

// The flags of `chattr`.
AFTER(vfs_fileattr_set)
{
    return (int)context[3] ? 0 : report_change(DID_SET_ATTRIBUTE, OP_METADATA, context[1], 0);
}

// `mknod` makes a plain file this way. An open asks for the same permission, but before it has looked.
BEFORE(vfs_create)
{
    struct audience audience;
    if (find_audience(&audience, BIT(OP_DIRECTORY)))
        audience.thread->is_creating = true;
    return 0;
}

BEFORE(security_inode_create)
{
    struct thread *thread = known_thread();
    return thread && thread->is_creating ? report_change(DID_CREATE, OP_DIRECTORY, context[1], 0) : 0;
}

INLINE u64 monitors_of_folders(void)
{
    struct switches *switches = element(&switchboard, 0);
    return switches ? switches->with_folders : 0;
}

BEFORE(security_inode_link)
{
    u64 from = address_of((void *)context[0]), to = address_of((void *)context[2]);
    follow_move(monitors_of_folders(), DID_LINK, from, to);
    return report_change(DID_LINK, OP_DIRECTORY, from, to);
}

BEFORE(security_inode_rename)
{
    enum { RENAME_EXCHANGE = 2 };
    u64 from = address_of((void *)context[1]), to = address_of((void *)context[3]);
    follow_move(monitors_of_folders(), DID_RENAME, from, to);
    report_change(DID_RENAME, OP_DIRECTORY, from, to);
    if (context[4] & RENAME_EXCHANGE) {
        follow_move(monitors_of_folders(), DID_RENAME, to, from);
        report_change(DID_RENAME, OP_DIRECTORY, to, from);
    }
    return 0;
}

BEFORE(security_inode_setattr)
{
    enum { MODE = 1, OWNERS = 2 | 4, SIZE = 8, TIMES = 16 | 32, BY_FILE = 1 << 13 };
    struct iattr *change = (void *)context[2];
    u32 parts = change->ia_valid;
    struct audience audience;
    if (!(parts & (MODE | OWNERS | SIZE | TIMES)) ||
        !find_audience(&audience, BIT(OP_WRITE) | BIT(OP_METADATA)))
        return 0;
    u32 action = parts & SIZE     ? DID_TRUNCATE
                 : parts & OWNERS ? DID_CHOWN
                 : parts & MODE   ? DID_CHMOD
                                  : DID_SET_TIMES;
    u32 op = parts & SIZE ? OP_WRITE : OP_METADATA;
    struct workspace *space = begin_change(audience.thread, action, op, context[1]);
    if (!space)
        return 0;
    if (parts & BY_FILE)
        set_file(space, change->ia_file);
    if (action == DID_TRUNCATE)
        set_size(space, change->ia_size);
    if (action == DID_CHMOD) {
        space->act.details.mode = change->ia_mode & ~S_IFMT;
        space->act.flags |= HAS_MODE;
    }
    return report_file(space, audience.slots);
}
