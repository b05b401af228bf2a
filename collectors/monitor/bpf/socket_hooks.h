// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Connections, and the data that goes over IP sockets.
#pragma once
#include "networks.h"

INLINE int report_given(u32 op, struct socket *socket, u64 address, int length)
{
    u32 family = AS(sock_common, socket->sk)->skc_family;
    struct audience audience;
    if (family == AF_UNIX || !find_audience(&audience, BIT(op)))
        return 0;
    struct workspace *space = begin_act(audience.thread, op == OP_BIND ? DID_BIND : DID_CONNECT, BIT(op));
    if (!space)
        return 0;
    // To `connect`, AF_UNSPEC means to disconnect.
    if (!set_given_address(space, address, length, op == OP_BIND ? family : AF_UNSPEC))
        return release_workspace(space);
    return report_socket(space, address_of(socket), audience.slots);
}

BEFORE(security_socket_connect)
{
    return report_given(OP_CONNECT, (void *)context[0], address_of((void *)context[1]), context[2]);
}

BEFORE(security_socket_bind)
{
    return report_given(OP_BIND, (void *)context[0], address_of((void *)context[1]), context[2]);
}

// TCP Fast Open connects without `connect`.
BEFORE(security_socket_sendmsg)
{
    enum { MSG_FASTOPEN = 0x20000000 };
    struct socket *socket = (void *)context[0];
    struct msghdr *message = (void *)context[1];
    if (!(AS(msghdr___more, message)->msg_flags & MSG_FASTOPEN) || socket->type != SOCK_STREAM)
        return 0;
    return report_given(OP_CONNECT, socket, address_of(message->msg_name), message->msg_namelen);
}

INLINE int report_accepted(u64 *context)
{
    u64 result = 0, socket = address_of((void *)context[1]);
    struct audience audience;
    if (bpf_get_func_ret(context, &result) || (int)result || !find_audience(&audience, BIT(OP_ACCEPT)))
        return 0;
    struct workspace *space = begin_act(audience.thread, DID_ACCEPT, BIT(OP_ACCEPT));
    if (!space)
        return 0;
    set_peer_address(space, socket);
    // The peer's port is chosen at random: the service's is what a rule can name.
    space->act.matched_port = READ(sock_of(socket), skc_num);
    return report_socket(space, socket, audience.slots);
}

AFTER(inet_accept) { return report_accepted(context); }
AFTER(mptcp_stream_accept) { return report_accepted(context); }

// The call uses up its description of the buffers.
INLINE int note_buffers(u64 *context, u32 op)
{
    struct audience audience;
    if (!find_audience(&audience, BIT(op)))
        return 0;
    struct iov_iter *data = (void *)address_of(&AS(msghdr___more, context[1])->msg_iter);
    // The two kinds keep their pointers in the same place.
    u64 type = READ(data, iter_type), base = (u64)READ(data, ubuf), offset = READ(data, iov_offset);
    if (type == ENUM_VALUE(iter_type, ITER_UBUF))
        audience.thread->buffers = (struct buffers){base + offset, READ(data, count), FLAT};
    else if (type == ENUM_VALUE(iter_type, ITER_IOVEC) && !offset)
        audience.thread->buffers = (struct buffers){base, READ(data, nr_segs), KERNEL_VECTOR};
    return 0;
}

BEFORE(inet_sendmsg) { return note_buffers(context, OP_SEND); }
BEFORE(inet6_sendmsg) { return note_buffers(context, OP_SEND); }
BEFORE(inet_recvmsg) { return note_buffers(context, OP_RECEIVE); }
BEFORE(inet6_recvmsg) { return note_buffers(context, OP_RECEIVE); }

INLINE struct buffers take_buffers(void)
{
    struct buffers buffers = {};
    struct thread *thread = known_thread();
    if (thread) {
        buffers = thread->buffers;
        thread->buffers.shape = NO_BUFFERS;
    }
    return buffers;
}

// A send that failed is told too, since it shows where the data was meant to go.
INLINE int report_traffic(u32 op, struct socket *socket, u64 message, s64 result)
{
    struct buffers buffers = take_buffers();
    struct audience audience;
    // A socket without a file is the kernel's own.
    if (result == -EAGAIN || result == -ERESTARTSYS || (result < 0 && op == OP_RECEIVE) ||
        !address_of(socket->file) || !find_audience(&audience, BIT(op)))
        return 0;
    struct workspace *space = begin_act(audience.thread, op == OP_SEND ? DID_SEND : DID_RECEIVE, BIT(op));
    if (!space)
        return 0;
    if (result >= 0) {
        set_size(space, result);
        space->act.buffers = buffers;
    }
    // A stream ignores any address that it is given, and UDP over IPv6 ignores one of no family.
    u32 family = AS(sock_common, socket->sk)->skc_family;
    u32 assumed = family == AF_INET || socket->type == SOCK_RAW ? family : AF_UNSPEC;
    if (socket->type == SOCK_STREAM || !message ||
        !set_given_address(space, (u64)READ(AS(msghdr, message), msg_name),
                           READ(AS(msghdr, message), msg_namelen), assumed))
        set_peer_address(space, address_of(socket));
    return report_socket(space, address_of(socket), audience.slots);
}

#define MESSAGE address_of((void *)context[1])
AFTER(inet_sendmsg) { return report_traffic(OP_SEND, (void *)context[0], MESSAGE, (int)context[3]); }
AFTER(inet6_sendmsg) { return report_traffic(OP_SEND, (void *)context[0], MESSAGE, (int)context[3]); }
AFTER(inet_recvmsg) { return report_traffic(OP_RECEIVE, (void *)context[0], MESSAGE, (int)context[4]); }
AFTER(inet6_recvmsg) { return report_traffic(OP_RECEIVE, (void *)context[0], MESSAGE, (int)context[4]); }

// `sendfile` and `splice`. Since Linux 6.5 they send as any other call does.
AFTER(inet_sendpage) { return report_traffic(OP_SEND, (void *)context[0], 0, context[5]); }
AFTER(tcp_splice_read) { return report_traffic(OP_RECEIVE, (void *)context[0], 0, context[5]); }
