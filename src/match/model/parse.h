/* Turns the lines of Stim's detector error model format into a model. */
#ifndef FSP_MATCH_PARSE_H
#define FSP_MATCH_PARSE_H

#include "match/model/model.h"

struct fsp_model_parser;

farspan_status fsp_model_parser_create(const char *name, struct fsp_model_parser **parser);

/* Takes whole lines. `*end` must be readable; it is no part of the text, and no line feed. */
farspan_status fsp_model_parser_feed(struct fsp_model_parser *parser, const char *text, const char *end);

/* The number of the next line. */
uint64_t fsp_model_parser_line(const struct fsp_model_parser *parser);

/* Hands the model to the caller. */
farspan_status fsp_model_parser_finish(struct fsp_model_parser *parser, farspan_model **model);

void fsp_model_parser_destroy(struct fsp_model_parser *parser);

#endif
