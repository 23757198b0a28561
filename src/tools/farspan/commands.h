/* The subcommands of `farspan`. Each takes its own name as argv[0] and returns the exit status. */
#ifndef FSP_TOOLS_COMMANDS_H
#define FSP_TOOLS_COMMANDS_H

/* As in the shell. */
enum {
    FSP_EXIT_USAGE = 2,
    FSP_EXIT_TIMEOUT = 124,
    FSP_EXIT_CANNOT_RUN = 126,
    FSP_EXIT_NOT_FOUND = 127,
    FSP_EXIT_SIGNAL = 128
};

int fsp_command_run(int argc, char **argv);
int fsp_command_cc(int argc, char **argv);
int fsp_command_fc(int argc, char **argv);
int fsp_command_info(int argc, char **argv);

/* What each prints for --help. */
extern const char fsp_run_help[], fsp_cc_help[], fsp_fc_help[], fsp_info_help[];

/* Prints farspan_last_error() as the tool's own message, and returns `exit_status`. */
int fsp_report_error(int exit_status);

#endif
