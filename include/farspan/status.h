/* Errors: a code to branch on and a message to act on. The library neither prints nor exits on its own. */
#ifndef FARSPAN_STATUS_H
#define FARSPAN_STATUS_H

#if defined(__GNUC__)
#if __has_attribute(noplt) /* A small transfer costs little more than its call, so one jump less shows. */
#define FARSPAN_API __attribute__((visibility("default"), noplt))
#else
#define FARSPAN_API __attribute__((visibility("default")))
#endif
#define FARSPAN_PRINTF(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))
#define FARSPAN_NORETURN __attribute__((noreturn))
#else
#define FARSPAN_API
#define FARSPAN_PRINTF(format_index, first_argument)
#define FARSPAN_NORETURN
#endif

#ifdef __cplusplus
#define FARSPAN_BEGIN_DECLS extern "C" {
#define FARSPAN_END_DECLS }
#else
#define FARSPAN_BEGIN_DECLS
#define FARSPAN_END_DECLS
#endif

FARSPAN_BEGIN_DECLS

/** Every status, as X(name, value, meaning). Values never change; new ones are added at the end. */
#define FARSPAN_STATUSES(X)                                                                                            \
    X(OK, 0, "success")                                                                                                \
    X(ERR_ARG, 1, "an argument is invalid")                                                                            \
    X(ERR_NOMEM, 2, "memory is exhausted")                                                                             \
    X(ERR_UNSUPPORTED, 3, "this build or this job cannot do that")                                                     \
    X(ERR_PEER_LOST, 4, "a rank that the call needs has ended")                                                        \
    X(ERR_IO, 5, "reading or writing failed")                                                                          \
    X(ERR_FORMAT, 6, "input is malformed")                                                                             \
    X(ERR_LIMIT, 7, "input is past a documented limit")                                                                \
    X(ERR_VERIFY, 8, "a result failed its check")                                                                      \
    X(ERR_NOT_INITIALIZED, 9, "the call needs farspan_init()")                                                         \
    X(ERR_RANK, 10, "there is no such rank")                                                                           \
    X(ERR_NOT_SYMMETRIC, 11, "an address is not symmetric")                                                            \
    X(ERR_MISMATCH, 12, "the ranks disagree about a collective call")                                                  \
    X(ERR_SYSTEM, 13, "the operating system refused a request")                                                        \
    X(ERR_RANGE, 14, "an access is outside its window")                                                                \
    X(ERR_TRUNCATED, 15, "a message is longer than the buffer that receives it")                                       \
    X(ERR_NOT_READY, 16, "a ready send found no receive posted")                                                       \
    X(ERR_BUFFER_FULL, 17, "the attached buffer has no room for a buffered send")                                      \
    X(ERR_DEVICE, 18, "a GPU or its library reported an error")

#define FARSPAN_STATUS_ENUMERATOR(name, value, meaning) FARSPAN_##name = (value),
typedef enum { FARSPAN_STATUSES(FARSPAN_STATUS_ENUMERATOR) } farspan_status;
#undef FARSPAN_STATUS_ENUMERATOR

/** The enumerator's name, such as "FARSPAN_ERR_ARG", in static storage. Thread-safe. */
FARSPAN_API const char *farspan_status_name(farspan_status status);

/** The message of this thread's latest failure, or "" before the first. Valid until this thread's next failure. */
FARSPAN_API const char *farspan_last_error(void);

/** Records a message for farspan_last_error() and returns `status`, for libraries built on Farspan. Thread-safe.
 *  An argument may be farspan_last_error() itself, to add context. A message is cut at 1,023 bytes. */
FARSPAN_API farspan_status farspan_fail(farspan_status status, const char *format, ...) FARSPAN_PRINTF(2, 3);

FARSPAN_END_DECLS
#endif
