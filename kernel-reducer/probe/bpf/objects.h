// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Gives each object an id, and sends its definition only when the reader lacks it.
//
// The id is a fingerprint of all that the definition says, so a rename or a connect gives a new one, and no
// cache has to be told of a change.
#pragma once
#include "describe.h"
#include "matcher.h"
#include "plans.h"

struct identified {
    u64 id;
    // The same for as long as the device and the inode are.
    u64 identity;
    // The matcher's number for its name.
    u16 name;
    bool is_unrooted;
};

// Indexed by the low bits of an id. A slot holds the other bits, mixed with the epoch, and the name's number.
#define SLOT_MASK 0xffffull
ARRAY(defined_objects, u64, SLOT_MASK + 1);

// The rename of a folder further above an open file than this goes unnoticed until the next epoch.
#define FOLDERS_FINGERPRINTED 24

INLINE u64 mix_socket(u64 id, struct inode *inode, u64 copy[12])
{
    struct unix_sock *sock = (void *)READ(socket_of(inode), sk);
    bpf_probe_read_kernel(copy, 12 * 8, sock);
    u16 family = COPIED(copy, struct sock_common, skc_family);
    if (family == AF_UNIX) {
        struct sock *peer = READ(sock, peer);
        return mix(mix(mix(id, (u64)READ(sock, addr)), (u64)peer), (u64)READ(peer, sk_socket));
    }
    id = mix(id, COPIED(copy, struct sock_common, skc_addrpair));
    id = mix(id, COPIED(copy, struct sock_common, skc_portpair));
    if (family == AF_INET6 && FIELD_EXISTS(struct sock_common___six, skc_v6_daddr)) {
        u64 *remote = (void *)copy + FIELD_OFFSET(struct sock_common___six, skc_v6_daddr);
        id = mix(mix(id, remote[0]), remote[1]);
    }
    return id;
}

GLOBAL int fingerprint(u64 mount, u64 dentry, struct identified *object)
{
    u64 copy[12];
    if (!object || bpf_probe_read_kernel(copy, 64, (void *)dentry))
        return false;
    struct inode *inode = COPIED(copy, struct dentry, d_inode);
    u64 parent = (u64)COPIED(copy, struct dentry, d_parent);
    u64 id = mix(mix(mix(settings.secret, mount), dentry), COPIED(copy, struct dentry, d_name.hash_len));

    bpf_probe_read_kernel(copy, sizeof copy, inode);
    u64 mode = COPIED(copy, struct inode, i_mode);
    u64 owners = (u64)COPIED(copy, struct inode, i_uid.val) << 32 | COPIED(copy, struct inode, i_gid.val);
    u64 filesystem = (u64)COPIED(copy, struct inode, i_sb);
    object->identity = mix(mix(settings.secret, filesystem), COPIED(copy, struct inode, i_ino));
    object->is_unrooted = parent == dentry;
    id = mix(mix(mix(id, object->identity), mode), owners);
    if (parent == dentry && (mode & S_IFMT) == S_IFSOCK) {
        object->id = mix_socket(id, inode, copy);
        return true;
    }

    struct task_struct *task = bpf_get_current_task_btf();
    id = mix(mix(id, address_of(task->fs->root.dentry)), address_of(task->fs->root.mnt));
    id = mix(id, task->nsproxy->mnt_ns->event);
#pragma nounroll
    for (int level = 0; level < FOLDERS_FINGERPRINTED && parent != dentry; level++) {
        dentry = parent;
        bpf_probe_read_kernel(copy, 48, (void *)dentry);
        parent = (u64)COPIED(copy, struct dentry, d_parent);
        id = mix(mix(id, dentry), COPIED(copy, struct dentry, d_name.hash_len));
    }
    object->id = id;
    return true;
}

// Returns the matcher's number for the object's name, or -1 if the definition could not be sent.
GLOBAL int define_object(u64 mount, u64 dentry, u64 id)
{
    struct workspace *space = take_workspace();
    if (!space)
        return -1;
    space->root = place_at(&bpf_get_current_task_btf()->fs->root);
    space->at = (struct place){mount, dentry};
    u64 size = bounded(describe_object(space, id), sizeof space->object);
    int name = send(&space->object, size, true) ? matcher_name(&space->object) : -1;
    release_workspace(space);
    return name;
}

// False if the reader cannot be told what the id stands for.
GLOBAL int identify(u64 mount, u64 dentry, struct identified *object)
{
    if (!object)
        return false;
    object->id = 0;
    if (!fingerprint(mount, dentry, object))
        return true;
    u64 *slot = element(&defined_objects, object->id & SLOT_MASK);
    if (!slot)
        return false;
    u64 mark = (object->id ^ current_epoch() << 16) & ~SLOT_MASK, held = ONCE(*slot);
    if ((held & ~SLOT_MASK) == mark) {
        object->name = held;
        return true;
    }
    int name = define_object(mount, dentry, object->id);
    if (name < 0)
        return false;
    object->name = name;
    *slot = mark | (u16)name;
    return true;
}
