/* The words of a model's text: names, tags, numbers and line ends. */
#ifndef FSP_MATCH_SCAN_H
#define FSP_MATCH_SCAN_H

#include <locale.h>
#include <stdbool.h>

#include "match/support/vec.h"

#define FSP_SCAN_MEMOS 256

/* Models use a few long probabilities again and again, so each is converted once. */
struct fsp_number_memo {
    char text[32];
    size_t length;
    double value;
};

/* The text at `next` always goes on to a line end, so no scan needs another bound. */
struct fsp_scanner {
    const char *next;
    const char *name;
    uint64_t line;
    locale_t locale; /* "C", whatever the program's is. */
    struct fsp_number_memo memos[FSP_SCAN_MEMOS];
};

static inline bool fsp_is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

static inline bool fsp_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool fsp_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Returns the first other character. */
static inline char fsp_scan_blanks(struct fsp_scanner *scanner)
{
    while (fsp_is_blank(*scanner->next))
        scanner->next++;
    return *scanner->next;
}

/* Fails with the file, the line and the cause. */
farspan_status fsp_scan_fail(const struct fsp_scanner *scanner, farspan_status status, const char *format, ...)
    FARSPAN_PRINTF(3, 4);

/* Fails with FARSPAN_ERR_FORMAT, quoting what stands at `where` in place of `expected`. */
farspan_status fsp_scan_unexpected(const struct fsp_scanner *scanner, const char *where, const char *expected);

/* Passes letters, digits and underscores, and returns how many there were. */
size_t fsp_scan_name(struct fsp_scanner *scanner);

/* Passes a tag, if there is one. */
farspan_status fsp_scan_tag(struct fsp_scanner *scanner);

/* Reads the numbers in parentheses, if there are any. */
farspan_status fsp_scan_arguments(struct fsp_scanner *scanner, size_t capacity, double *arguments, size_t *count);

/* Reads digits. Returns false if there are none. The value saturates. */
bool fsp_scan_integer(struct fsp_scanner *scanner, uint64_t *value);

/* Passes the rest of the line and its end. */
void fsp_scan_line_end(struct fsp_scanner *scanner);

#endif
