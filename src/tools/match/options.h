/* The command line. */
#ifndef FSP_TOOLS_MATCH_OPTIONS_H
#define FSP_TOOLS_MATCH_OPTIONS_H

#include <farspan/match.h>

#include <stdio.h>

enum command { COMMAND_NONE = 0, COMMAND_PREDICT = 1, COMMAND_COUNT_MISTAKES = 2, COMMAND_DRAW = 4 };

#define NOT_GIVEN UINT64_MAX

/* Each member is named for its flag. A path that is not given is NULL; a number with no default is NOT_GIVEN. */
struct options {
    enum command command;
    const char *dem, *in, *out, *obs_in, *weights_out, *gaps_out, *stats_out;
    farspan_shot_format in_format, out_format, obs_in_format;
    bool in_includes_appended_observables, enable_correlations, open_ended, verify, time, help, version;
    uint64_t rounds_per_partition; /* 0 if it is not given. */
    uint64_t partition_axis, threads, shot, ranks;
};

farspan_status options_parse(int argc, char **argv, struct options *options);

/* Describes `command`, or with COMMAND_NONE the whole program. */
void options_print_help(enum command command, FILE *file);

#endif
