// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Fills in the message that defines an object: its inode, and its path or its addresses.
#pragma once
#include "workspace.h"

INLINE struct mount *mount_of(struct place place)
{
    return CONTAINER(place.mount, struct mount, mnt);
}

INLINE bool is_mount_root(struct place place)
{
    return place.dentry == (u64)READ((struct vfsmount *)place.mount, mnt_root);
}

// From a mount's root to the folder that it covers. False at the top of the tree of mounts.
INLINE bool leave_mount(struct place *place)
{
    struct mount *mount = mount_of(*place), *parent = READ(mount, mnt_parent);
    if (parent == mount || !parent)
        return false;
    place->dentry = (u64)READ(mount, mnt_mountpoint);
    place->mount = (u64)&parent->mnt;
    return true;
}

INLINE bool prepend_name(struct workspace *space, struct dentry *dentry)
{
    return prepend(space, READ(dentry, d_name.name), READ(dentry, d_name.hash_len) >> 32);
}

static long climb(u32 round, struct workspace **context)
{
    struct workspace *space = *context;
    if (is_same_place(space->at, space->root)) {
        space->is_done = true;
        return STOP;
    }
    if (is_mount_root(space->at)) {
        space->is_done = !leave_mount(&space->at);
        return space->is_done ? STOP : GO_ON;
    }
    struct dentry *dentry = (void *)space->at.dentry, *parent = READ(dentry, d_parent);
    if (parent == dentry) {
        if (round == 0 && prepend_name(space, dentry))
            space->object.flags |= OBJECT_UNROOTED;
        return STOP;
    }
    space->at.dentry = (u64)parent;
    return prepend_name(space, dentry) && prepend_slash(space) ? GO_ON : STOP;
}

INLINE void describe_path(struct workspace *space)
{
    struct object_message *object = &space->object;
    space->start = PATH_BYTES;
    space->is_done = false;
    REPEAT(climb, PATH_BYTES, space);
    if (!space->is_done && !(object->flags & OBJECT_UNROOTED))
        object->flags |= OBJECT_CUT;
    if (space->is_done && space->start == PATH_BYTES)
        prepend_slash(space);
    u64 length = text_length(space);
    object->path_length = length;
    bpf_probe_read_kernel(object->path, length, text_of(space));
}

INLINE struct socket *socket_of(struct inode *inode)
{
    return (struct socket *)CONTAINER(inode, struct socket_alloc, vfs_inode);
}

INLINE u16 write_unix_address(u8 *to, struct unix_sock *sock)
{
    struct unix_address *address = READ(sock, addr);
    u64 length = bounded(READ(address, len), ADDRESS_BYTES);
    bpf_probe_read_kernel(to, length, (void *)address + FIELD_OFFSET(struct unix_address, name));
    return length;
}

// The port is in the network's byte order. Without one, the socket has no such address yet.
INLINE u16 write_inet_address(u8 *to, u16 family, u16 port, const void *address)
{
    enum { INET_BYTES = 16, INET6_BYTES = 28 };
    __builtin_memset(__builtin_assume_aligned(to, 8), 0, 32);
    ((u16 *)to)[0] = family;
    ((u16 *)to)[1] = port;
    if (family == AF_INET)
        bpf_probe_read_kernel(to + 4, 4, address);
    else
        bpf_probe_read_kernel(to + 8, 16, address);
    return !port ? 0 : family == AF_INET ? INET_BYTES : INET6_BYTES;
}

INLINE void describe_socket(struct object_message *object, struct socket *socket)
{
    struct sock_common *sock = (void *)READ(socket, sk);
    u16 family = READ(sock, skc_family);
    object->flags |= OBJECT_SOCKET;
    object->family = family;
    object->style = READ(socket, type);
    if (family == AF_UNIX) {
        struct sock *peer = READ((struct unix_sock *)sock, peer);
        object->local_length = write_unix_address(object->local, (void *)sock);
        object->remote_length = write_unix_address(object->remote, (void *)peer);
        struct socket_alloc *far_end = (void *)READ(peer, sk_socket);
        object->peer = READ(far_end, vfs_inode.i_ino);
    } else if (family == AF_INET || family == AF_INET6) {
        const void *local = &sock->skc_rcv_saddr, *remote = &sock->skc_daddr;
        if (family == AF_INET6 && FIELD_EXISTS(struct sock_common___six, skc_v6_daddr)) {
            local = &((struct sock_common___six *)sock)->skc_v6_rcv_saddr;
            remote = &((struct sock_common___six *)sock)->skc_v6_daddr;
        }
        u16 local_port = __builtin_bswap16(READ(sock, skc_num));
        object->local_length = write_inet_address(object->local, family, local_port, local);
        object->remote_length = write_inet_address(object->remote, family, READ(sock, skc_dport), remote);
    }
}

// Describes `space->at` as it looks from `space->root`, and returns the size of the message.
GLOBAL int describe_object(struct workspace *space, u64 id)
{
    if (!space)
        return 0;
    struct object_message *object = &space->object;
    struct dentry *dentry = (void *)space->at.dentry;
    struct inode *inode = READ(dentry, d_inode);
    struct super_block *filesystem = READ(inode, i_sb);
    __builtin_memset(object, 0, offsetof(struct object_message, path));
    object->kind = MESSAGE_OBJECT;
    object->flags = inode ? 0 : OBJECT_ABSENT;
    object->id = id;
    object->mode = READ(inode, i_mode);
    object->inode = READ(inode, i_ino);
    object->device = READ(filesystem, s_dev);
    object->special_device = READ(inode, i_rdev);
    object->owner = READ(inode, i_uid.val);
    object->group = READ(inode, i_gid.val);
    if ((object->mode & S_IFMT) == S_IFSOCK && READ(dentry, d_parent) == dentry) {
        describe_socket(object, socket_of(inode));
        return offsetof(struct object_message, remote) + object->remote_length;
    }
    describe_path(space);
    return offsetof(struct object_message, path) + object->path_length;
}
