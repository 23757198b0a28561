/* Two faults leave no trace in the dumps, so they are looked for in the source, a line at a time. Lines under #if are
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

/* Looks at the designator whose first bracket is at `at`. */
static const char *fault_at(int version, const char *line, const char *at)
{
    bool coindexed = false, nested = false, has_team = false;
    for (const char *end; *at == '(' || *at == '%' || is_selector(line, at); at = end) {
        end = fsp_skip_token(at + (*at == '%'));
        coindexed |= *at == '[';
        nested |= *at == '(' && holds_selector(line, at, end);
        has_team |= *at == '[' && memmem(at, (size_t)(end - at), ",team=", strlen(",team="));
    }
    if (version >= FSP_ACCESSORS_VERSION && coindexed && nested)
        return "a coindexed subscript of a coindexed object: it reads this image's copy; assign it to a variable first";
    if (version < FSP_ACCESSORS_VERSION && has_team && *at != '&' && (*at != '=' || at[1] == '='))
        return "a get with team=: it drops the team; get outside the construct, or put instead";
    return NULL;
}

void fsp_screen_source(struct fsp_screening *screening, bool fixed_form)
{
    FILE *file = fopen(screening->file, "r");
    char *line = NULL, place[32];
    size_t room = 0;
    for (long number = 1, conditions = 0; file && getline(&line, &room, file) > 0; number++) {
        bool comment = fixed_form && strchr("cCdD*", *line);
        squeeze(line);
        conditions += (fsp_after(line, "#if") != NULL) - (fsp_after(line, "#endif") != NULL);
        if (comment || conditions > 0 || *line == '#' || !strchr(line, '['))
            continue;
        const char *fault = NULL;
        for (const char *at = line; !fault && (at = strpbrk(at, "([")); at++)
            fault = fault_at(screening->version, line, at);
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
