// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Finds the address of an act on a socket, and judges it. IPv4 addresses are mapped into IPv6.
#pragma once
#include "emit.h"

enum { AF_UNSPEC = 0, SOCK_STREAM = 1, SOCK_RAW = 3 };

INLINE void set_ipv4(struct details *details, u32 address)
{
    details->address[0] = 0;
    details->address[1] = (u64)address << 32 | 0xffff0000;
}

INLINE void set_port(struct act *act, u16 in_network_order)
{
    act->matched_port = act->details.port = __builtin_bswap16(in_network_order);
    act->flags |= HAS_ADDRESS;
}

INLINE struct sock_common *sock_of(u64 socket)
{
    return (void *)READ(AS(socket, socket), sk);
}

// From the kernel's copy, which the caller can no longer change. False if it is no IP address.
GLOBAL int set_given_address(struct workspace *space, u64 address, int length, u32 family_if_unspecified)
{
    struct {
        u16 family, port;
        u32 four;
        u64 six[2];
    } given;
    enum { IPV4_BYTES = 16 };
    if (!space || length < IPV4_BYTES || bpf_probe_read_kernel(&given, sizeof given, (void *)address))
        return false;
    u32 family = given.family == AF_UNSPEC ? family_if_unspecified : given.family;
    if (family == AF_INET)
        set_ipv4(&space->act.details, given.four);
    else if (family == AF_INET6 && length >= sizeof given)
        __builtin_memcpy(space->act.details.address, given.six, sizeof given.six);
    else
        return false;
    set_port(&space->act, given.port);
    return true;
}

GLOBAL int set_peer_address(struct workspace *space, u64 socket)
{
    if (!space)
        return 0;
    struct sock_common *sock = sock_of(socket);
    u64 *address = space->act.details.address;
    u32 four = READ(sock, skc_daddr);
    if (READ(sock, skc_family) == AF_INET6 && FIELD_EXISTS(struct sock_common___six, skc_v6_daddr))
        bpf_probe_read_kernel(address, 16, &AS(sock_common___six, sock)->skc_v6_daddr);
    else if (four)
        set_ipv4(&space->act.details, four);
    if (address[0] | address[1])
        set_port(&space->act, READ(sock, skc_dport));
    return 0;
}

static long try_socket_rule(u32 index, struct workspace **state)
{
    struct workspace *space = *state;
    struct monitor *monitor = element(&monitors, space->slot);
    if (!monitor)
        return STOP;
    struct socket_rule *rule = &monitor->sockets[bounded(index, RULES - 1)];
    struct act *act = &space->act;
    u64 *address = act->details.address;
    bool is_within = (address[0] & rule->mask[0]) == rule->network[0] &&
                     (address[1] & rule->mask[1]) == rule->network[1] &&
                     act->matched_port >= rule->first_port && act->matched_port <= rule->last_port;
    // A peer that is not known could be anyone.
    if (rule->ops & act->details.ops && (is_within || !(act->flags & HAS_ADDRESS)))
        space->verdict = merged(space->verdict, rule->verdict);
    return GO_ON;
}

GLOBAL int judge_socket(struct workspace *space, u32 slot)
{
    struct monitor *monitor = space ? turn_to(space, slot) : NULL;
    if (!monitor)
        return 0;
    space->verdict = 0;
    REPEAT(try_socket_rule, monitor->socket_count, space);
    return emit(space, space->verdict);
}
SLOT_VISITOR(judge_socket)

INLINE int report_socket(struct workspace *space, u64 socket, u64 slots)
{
    space->act.details.protocol = READ(AS(sock___more, sock_of(socket)), sk_protocol);
    FOR_SLOTS(judge_socket, space, slots);
    return release_workspace(space);
}
