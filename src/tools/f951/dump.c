#include "dump.h"

#include <ctype.h>
#include <stdlib.h>

/* The scopes of what has none by name. */
static const char CONSTRUCTS[] = "@constructs", TYPES[] = "@types", COMPONENTS[] = "@components";

enum { MOST_INDENTATION = 1024, STEP = 2 };

struct reader {
    struct fsp_dump *dump;
    size_t line;
    const char *scopes[MOST_INDENTATION]; /* Of the symbols with each indentation. */
    const char *procedure;                /* Whose statements these are, or NULL among declarations. */
    struct fsp_symbol *symbol;
};

size_t fsp_name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("_@.$", text[length])))
        length++;
    return length;
}

static int compare_names(const char *a, const char *b)
{
    size_t a_length = fsp_name_length(a), b_length = fsp_name_length(b);
    return a_length != b_length ? (a_length < b_length ? -1 : 1) : memcmp(a, b, a_length);
}

static int compare_keys(const struct fsp_symbol *a, const struct fsp_symbol *b)
{
    int order = compare_names(a->name, b->name);
    return order ? order : compare_names(a->scope, b->scope);
}

static int compare_symbols(const void *first, const void *second)
{
    const struct fsp_symbol *a = *(const struct fsp_symbol *const *)first;
    const struct fsp_symbol *b = *(const struct fsp_symbol *const *)second;
    int order = compare_keys(a, b);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

static struct fsp_symbol *add_symbol(struct reader *reader, const char *scope, const char *name)
{
    struct fsp_symbol *symbol = &reader->dump->symbols[reader->dump->symbol_count++];
    *symbol = (struct fsp_symbol){scope, name, reader->line, "", "", "", "", 0};
    return symbol;
}

static void add_statement(struct reader *reader, const char *procedure, const char *text)
{
    reader->dump->statements[reader->dump->statement_count++] = (struct fsp_statement){procedure, text, reader->line};
}

/* As in "(v (REAL 10) ALLOCATABLE DIMENSION (1 [0] AS_DEFERRED () () ))". */
static void read_component(struct reader *reader, const char *text)
{
    struct fsp_symbol *component = add_symbol(reader, COMPONENTS, text + 1);
    const char *type = fsp_after(component->name + fsp_name_length(component->name), " (");
    const char *shape = strstr(text, "] AS_");
    component->attributes = component->type = type ? type : "";
    while (shape && *shape != '(')
        shape--;
    if (shape)
        component->shape = shape + 1;
    reader->symbol->component_count++;
}

/* Returns whether the line belongs to the latest symbol. */
static bool read_property(struct reader *reader, const char *text)
{
    struct fsp_symbol *symbol = reader->symbol;
    const char *rest;
    if ((rest = fsp_after(text, "type spec : ("))) {
        symbol->type = rest;
    } else if ((rest = fsp_after(text, "attributes: "))) {
        symbol->attributes = rest;
        if (fsp_after(rest, "(DERIVED"))
            symbol->scope = TYPES;
    } else if ((rest = fsp_after(text, "Array spec:("))) {
        symbol->shape = rest;
    } else if ((rest = fsp_after(text, "Formal arglist: "))) {
        symbol->dummies = rest;
    } else if (*text == '(' && symbol->scope == TYPES) {
        read_component(reader, text);
    } else {
        return !isupper((unsigned char)text[0]) || islower((unsigned char)text[1]);
    }
    return true;
}

static void read_line(struct reader *reader, const char *line)
{
    size_t depth = strspn(line, " ");
    const char *text = line + depth, *rest;
    if (depth + STEP >= MOST_INDENTATION || !*text)
        return;
    if ((rest = fsp_after(text, "procedure name = "))) {
        reader->scopes[depth + STEP] = rest;
        reader->procedure = NULL;
        reader->symbol = NULL;
    } else if (fsp_after(text, "symtree: ")) {
        rest = strstr(text, "|| symbol: '");
        bool declared_here = rest && reader->scopes[depth] && !strstr(rest, " from namespace ");
        reader->symbol = declared_here ? add_symbol(reader, reader->scopes[depth], strchr(rest, '\'') + 1) : NULL;
    } else if (fsp_after(text, "code:")) {
        reader->procedure = reader->scopes[depth];
        reader->symbol = NULL;
    } else if (!(reader->symbol && read_property(reader, text)) && reader->procedure) {
        add_statement(reader, reader->procedure, text + strspn(text, "0123456789 "));
        reader->scopes[depth + STEP] = CONSTRUCTS;
        reader->symbol = NULL;
    }
}

farspan_status fsp_dump_read(char *text, struct fsp_dump *dump)
{
    size_t lines = 1;
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        lines++;
    *dump = (struct fsp_dump){.symbols = calloc(lines, sizeof *dump->symbols),
                              .statements = calloc(lines, sizeof *dump->statements),
                              .sorted = calloc(lines, sizeof(void *))};
    if (!dump->symbols || !dump->statements || !dump->sorted) {
        fsp_dump_free(dump);
        return farspan_fail(FARSPAN_ERR_NOMEM, "no memory for a parse tree of %zu lines", lines);
    }
    struct reader reader = {.dump = dump};
    for (const char *line; (line = strsep(&text, "\n")); reader.line++)
        read_line(&reader, line);
    for (size_t i = 0; i < dump->symbol_count; i++)
        dump->sorted[i] = &dump->symbols[i];
    qsort(dump->sorted, dump->symbol_count, sizeof(void *), compare_symbols);
    return FARSPAN_OK;
}

void fsp_dump_free(struct fsp_dump *dump)
{
    free(dump->symbols);
    free(dump->statements);
    free(dump->sorted);
}

/* The position in `sorted` of the first symbol that does not come before `key`. */
static size_t place_of(const struct fsp_dump *dump, const struct fsp_symbol *key)
{
    size_t low = 0, high = dump->symbol_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_symbols(&dump->sorted[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The last one before the line or, failing that, the first after it. */
static const struct fsp_symbol *find(const struct fsp_dump *dump, const char *scope, const char *name, size_t line)
{
    const struct fsp_symbol key = {.scope = scope, .name = name, .line = line};
    size_t place = place_of(dump, &key);
    if (place > 0 && compare_keys(dump->sorted[place - 1], &key) == 0)
        return dump->sorted[place - 1];
    return place < dump->symbol_count && compare_keys(dump->sorted[place], &key) == 0 ? dump->sorted[place] : NULL;
}

const struct fsp_symbol *fsp_dump_variable(const struct fsp_dump *dump, const char *scope, const char *name,
                                           size_t line)
{
    const struct fsp_symbol *symbol = find(dump, scope, name, line);
    return symbol ? symbol : find(dump, CONSTRUCTS, name, line);
}

const struct fsp_symbol *fsp_dump_procedure(const struct fsp_dump *dump, const char *name, size_t line)
{
    const struct fsp_symbol *found = NULL;
    for (size_t i = place_of(dump, &(struct fsp_symbol){.scope = "", .name = name});
         i < dump->symbol_count && compare_names(dump->sorted[i]->name, name) == 0; i++) {
        const struct fsp_symbol *symbol = dump->sorted[i];
        if (*symbol->dummies && (!found || (symbol->line < line && (found->line > line || symbol->line > found->line))))
            found = symbol;
    }
    return found;
}

const struct fsp_symbol *fsp_dump_type_of(const struct fsp_dump *dump, const struct fsp_symbol *symbol)
{
    const char *name = fsp_after(symbol->type, "DERIVED ");
    return name || (name = fsp_after(symbol->type, "CLASS ")) ? find(dump, TYPES, name, symbol->line) : NULL;
}

const struct fsp_symbol *fsp_dump_component(const struct fsp_dump *dump, const struct fsp_symbol *type,
                                            const char *name)
{
    enum { MOST_ANCESTORS = 256 };
    for (int depth = 0; type && type->component_count > 0 && depth < MOST_ANCESTORS; depth++) {
        for (size_t i = 1; i <= type->component_count; i++)
            if (compare_names(type[i].name, name) == 0)
                return &type[i];
        type = fsp_dump_type_of(dump, &type[1]);
    }
    return NULL;
}

bool fsp_symbol_is(const struct fsp_symbol *symbol, const char *attribute)
{
    size_t length = strlen(attribute);
    for (const char *at = symbol->attributes; (at = strstr(at, attribute)); at += length)
        if (at > symbol->attributes && strchr(" (", at[-1]) && strchr(" ()", at[length]))
            return true;
    return false;
}
