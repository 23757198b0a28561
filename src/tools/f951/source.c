/* Some faults leave no trace in the dumps, so they are looked for in the source, a line at a time. Lines under #if are
 * passed over, since they may be for another compiler. */
#include "designator.h"
#include "faults.h"

#include <ctype.h>
#include <stdlib.h>

/* Leaves the code in lower case, without blanks, strings or a comment. */
static void squeeze(char *line)
{
    char *out = line, quote = 0;
    for (; *line && (quote || *line != '!'); line++) {
        if (quote ? *line == quote : *line == '\'' || *line == '"')
            quote = (char)(quote ? 0 : *line);
        else if (!quote && !isspace((unsigned char)*line))
            *out++ = (char)tolower((unsigned char)*line);
    }
    *out = '\0';
}

/* An array constructor follows an operator or a keyword, and cobounds end in a star. */
static bool is_selector(const char *line, const char *at)
{
    return *at == '[' && at > line && (isalnum((unsigned char)at[-1]) || at[-1] == '_' || at[-1] == ')') &&
           fsp_skip_token(at)[-1] == ']' && fsp_skip_token(at)[-2] != '*';
}

static bool holds_selector(const char *line, const char *start, const char *end)
{
    for (; start < end; start++)
        if (is_selector(line, start))
            return true;
    return false;
}

/* What follows a name. */
struct parts {
    bool coindexed, has_team;
    bool assigned; /* Or it goes on in the next line, so it may be. */
    bool nested;   /* A subscript is coindexed. */
};

static struct parts read_parts(const char *line, const char *at)
{
    struct parts parts = {0};
    for (const char *end; *at == '(' || *at == '%' || is_selector(line, at); at = end) {
        end = fsp_skip_token(at + (*at == '%'));
        size_t length = (size_t)(end - at);
        parts.coindexed |= *at == '[';
        parts.nested |= *at == '(' && holds_selector(line, at, end);
        parts.has_team |= *at == '[' && (memmem(at, length, ",team=", strlen(",team=")) ||
                                         memmem(at, length, ",team_number=", strlen(",team_number=")));
    }
    parts.assigned = *at == '&' || (!*at && at[-1] == '&') || (*at == '=' && at[1] != '=');
    return parts;
}

static bool is_event_lock_or_atomic(const char *line)
{
    return strstr(line, "eventpost(") || fsp_after(line, "lock(") || fsp_after(line, "unlock(") ||
           strstr(line, "callatomic_");
}

static const char *fault_in(int version, const char *line)
{
    bool puts = false;
    for (const char *at = line; (at = strpbrk(at, "([")); at++) {
        struct parts parts = read_parts(line, at);
        if (parts.has_team && is_event_lock_or_atomic(line))
            return "an event, lock or atomic of another team: it drops the team; name an image of the current team";
        if (parts.has_team && !parts.assigned &&
            (version < FSP_ACCESSORS_VERSION || (version == FSP_ACCESSORS_VERSION && puts)))
            return "a get from another team: it drops the team; get outside the construct, or put instead";
        if (version >= FSP_ACCESSORS_VERSION && parts.coindexed && parts.nested)
            return "a coindexed subscript of a coindexed object: it reads this image's copy; assign it to a variable "
                   "first";
        puts |= parts.coindexed && parts.assigned;
    }
    return NULL;
}

void fsp_screen_source(struct fsp_screening *screening, const char *path, size_t columns)
{
    FILE *file = fopen(path, "r");
    char *line = NULL, place[32];
    size_t room = 0;
    for (long number = 1, conditions = 0; file && getline(&line, &room, file) > 0; number++) {
        bool comment = columns > 0 && strchr("cCdD*", *line);
        if (columns > 0 && strlen(line) > columns)
            line[columns] = '\0';
        squeeze(line);
        conditions += (fsp_after(line, "#if") != NULL) - (fsp_after(line, "#endif") != NULL);
        if (comment || conditions > 0 || *line == '#' || !strchr(line, '['))
            continue;
        const char *fault = fault_in(screening->version, line);
        if (fault) {
            snprintf(place, sizeof place, "line %ld", number);
            fsp_screen_report(screening, place, strlen(place));
            fprintf(stderr, "%s\n", fault);
        }
    }
    free(line);
    if (file)
        fclose(file);
}
