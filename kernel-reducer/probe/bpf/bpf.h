// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What the programs need of eBPF itself: integer types, map declarations, helpers and relocated reads.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char s8;
typedef short s16;
typedef int s32;
typedef long long s64;
typedef _Bool bool;
#define true 1
#define false 0
#define NULL ((void *)0)

#define SEC(name) __attribute__((section(name), used))
#define INLINE static inline __attribute__((always_inline))
// Compiled once, and verified for each call.
#define LOCAL static __attribute__((noinline, unused))
// Verified once, on its own. It returns a number, and takes numbers and pointers to our own structs, which
// it must check for NULL.
#define GLOBAL __attribute__((noinline))

#define offsetof(type, field) __builtin_offsetof(type, field)
// Keeps the compiler from dropping or moving a bounds check that the verifier needs to see.
#define OPAQUE(variable) asm volatile("" : "+r"(variable))
#define BARRIER() asm volatile("" ::: "memory")
#define ONCE(place) (*(volatile typeof(place) *)&(place))

enum {
    BPF_MAP_TYPE_HASH = 1,
    BPF_MAP_TYPE_ARRAY = 2,
    BPF_MAP_TYPE_PERCPU_ARRAY = 6,
    BPF_MAP_TYPE_RINGBUF = 27,
    BPF_MAP_TYPE_TASK_STORAGE = 29,
};
enum { BPF_F_NO_PREALLOC = 1, BPF_LOCAL_STORAGE_GET_F_CREATE = 1 };
enum { BPF_RB_NO_WAKEUP = 1, BPF_RB_FORCE_WAKEUP = 2 };
enum { BPF_RB_AVAIL_DATA = 0, BPF_RB_RING_SIZE = 1 };

#define MAP_NUMBER(name, number) int(*name)[number]
#define MAP(name, kind, key_type, value_type, entries, flags) \
    struct {                                                  \
        MAP_NUMBER(type, kind);                               \
        MAP_NUMBER(max_entries, entries);                     \
        MAP_NUMBER(map_flags, flags);                         \
        typeof(key_type) *key;                                \
        typeof(value_type) *value;                            \
    } name SEC(".maps")
// The verifier turns a lookup in one of these into a few instructions.
#define ARRAY(name, value_type, entries) MAP(name, BPF_MAP_TYPE_ARRAY, u32, value_type, entries, 0)

struct task_struct;
#define HELPER(number, result, name, ...) static result (*const name)(__VA_ARGS__) = (void *)number
HELPER(1, void *, bpf_map_lookup_elem, void *map, const void *key);
HELPER(2, long, bpf_map_update_elem, void *map, const void *key, const void *value, u64 flags);
HELPER(3, long, bpf_map_delete_elem, void *map, const void *key);
HELPER(7, u32, bpf_get_prandom_u32, void);
HELPER(112, long, bpf_probe_read_user, void *to, u32 size, u64 from);
HELPER(113, long, bpf_probe_read_kernel, void *to, u32 size, const void *from);
HELPER(114, long, bpf_probe_read_user_str, void *to, u32 size, u64 from);
HELPER(115, long, bpf_probe_read_kernel_str, void *to, u32 size, const void *from);
HELPER(125, u64, bpf_ktime_get_boot_ns, void);
HELPER(127, long, bpf_seq_write, void *file, const void *data, u32 size);
HELPER(130, long, bpf_ringbuf_output, void *ring, const void *data, u64 size, u64 flags);
HELPER(134, u64, bpf_ringbuf_query, void *ring, u64 what);
HELPER(156, void *, bpf_task_storage_get, void *map, struct task_struct *task, void *value, u64 flags);
HELPER(158, struct task_struct *, bpf_get_current_task_btf, void);
HELPER(175, struct pt_regs *, bpf_task_pt_regs, struct task_struct *task);
HELPER(180, long, bpf_find_vma, struct task_struct *task, u64 address, void *visit, void *context, u64 flags);
HELPER(181, long, bpf_loop, u32 times, void *callback, void *context, u64 flags);

INLINE void *element(void *array, u32 index)
{
    return bpf_map_lookup_elem(array, &index);
}

// A field behind a pointer whose type the verifier does not know. Zero if it cannot be read.
#define READ(pointer, field)                                               \
    ({                                                                     \
        typeof((pointer)->field) value_;                                   \
        bpf_probe_read_kernel(&value_, sizeof value_, &(pointer)->field);  \
        value_;                                                            \
    })
#define FIELD_OFFSET(type, field) __builtin_preserve_field_info(((type *)0)->field, 0)
// A field out of a copy of its struct's first bytes, which one helper call fetched.
#define COPIED(copy, type, field) (*(typeof(((type *)0)->field) *)((u8 *)(copy) + FIELD_OFFSET(type, field)))
#define FIELD_EXISTS(type, field) __builtin_preserve_field_info(((type *)0)->field, 2)

// A kernel pointer as a plain number, which the verifier allows any arithmetic on.
INLINE u64 address_of(const void *pointer)
{
    u64 address = (u64)pointer;
    asm volatile("%0 = -%0; %0 = -%0" : "+r"(address));
    return address;
}

// Fingerprints are keyed by a secret, so that no process can make two things share one.
INLINE u64 mix(u64 fingerprint, u64 value)
{
    fingerprint = (fingerprint ^ value) * 0x9e3779b97f4a7c15;
    return fingerprint ^ fingerprint >> 29;
}
