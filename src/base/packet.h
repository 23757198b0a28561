/* What ranks send each other, through a node's mailboxes or an engine. Carriers copy it and read none of it. */
#ifndef FSP_BASE_PACKET_H
#define FSP_BASE_PACKET_H

#include <stdint.h>

/* The most bytes that follow one header. */
#define FSP_PAYLOAD_MAX ((size_t)32 << 10)

struct fsp_packet {
    uint8_t kind, flags;
    uint16_t detail;
    int32_t source;
    uint64_t word[4];
};

#endif
