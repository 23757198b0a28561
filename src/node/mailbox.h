/* A rank's queue of packets, which any rank of the node may add to. It starts as zero. A small packet is one cache
 * line, which is all that passes between the two CPUs. */
#ifndef FSP_NODE_MAILBOX_H
#define FSP_NODE_MAILBOX_H

#include "base/packet.h"
#include "node/control.h"

#define FSP_MAILBOX_CELLS 256
#define FSP_MAILBOX_BYTES (8 * FSP_PAYLOAD_MAX)
#define FSP_LETTER_INLINE 80

struct fsp_letter {
    /* Its number, from 1. Stored with release and then a seq_cst fence; loaded with seq_cst. */
    alignas(FSP_LINE) _Atomic uint32_t stamp;
    uint32_t len;
    struct fsp_packet header;
    union {
        char payload[FSP_LETTER_INLINE];
        uint32_t bytes_at; /* Of a longer payload. */
    };
};

/* Counters only grow, and wrap round. Senders take turns under a lock that outlives a holder's death. */
struct fsp_mailbox {
    alignas(FSP_LINE) _Atomic uint32_t lock; /* The holder's slot, plus 1. Taken with acquire, freed with release. */
    uint32_t tail, bytes_tail;
    uint32_t head_seen, bytes_head_seen;
    /* Stored with release, loaded by senders with acquire: the reader has finished with what lies before them. */
    alignas(FSP_LINE) _Atomic uint32_t head, bytes_head;
    alignas(4096) struct fsp_letter letters[FSP_MAILBOX_CELLS];
    char bytes[FSP_MAILBOX_BYTES];
};

enum fsp_push_result { FSP_PUSHED, FSP_PUSH_BUSY, FSP_PUSH_FULL };

/* Adds a packet from the slot `sender`, or does nothing. Success ends with a seq_cst fence. */
enum fsp_push_result fsp_mailbox_push(struct fsp_mailbox *mailbox, struct fsp_control *control, int sender,
                                      const struct fsp_packet *header, const void *payload, size_t len);

/* The oldest packet, or NULL. Any thread of the owner may ask, but only one at a time may go on to read and pop it. */
static inline const struct fsp_letter *fsp_mailbox_peek(struct fsp_mailbox *mailbox)
{
    /* With a weaker order, a thread that is not the reader could look at a cell that has been used again, and so miss
     * a letter whose sender counts on it. Pairs with the fence of fsp_mailbox_push(). */
    uint32_t head = atomic_load_explicit(&mailbox->head, memory_order_seq_cst);
    struct fsp_letter *letter = &mailbox->letters[head % FSP_MAILBOX_CELLS];
    return atomic_load_explicit(&letter->stamp, memory_order_seq_cst) == head + 1 ? letter : NULL; /* See `stamp`. */
}

static inline const void *fsp_mailbox_payload(const struct fsp_mailbox *mailbox, const struct fsp_letter *letter)
{
    return letter->len <= FSP_LETTER_INLINE ? letter->payload : &mailbox->bytes[letter->bytes_at % FSP_MAILBOX_BYTES];
}

static inline void fsp_mailbox_pop(struct fsp_mailbox *mailbox, const struct fsp_letter *letter)
{
    uint32_t head = atomic_load_explicit(&mailbox->head, memory_order_relaxed); /* Only the reader writes it. */
    if (letter->len > FSP_LETTER_INLINE)
        atomic_store_explicit(&mailbox->bytes_head, letter->bytes_at + letter->len, memory_order_release);
    atomic_store_explicit(&mailbox->head, head + 1, memory_order_release); /* See `head`. */
}

#endif
