/* The reasons why a function or kernel changed, as far as its samples and launches show them. */
#pragma once
#include "report/compare/matching.h"

/* Adds to the match's reasons a phrase for each way in which its function or kernel changed in `b`. */
void reasons_add(Match *match, const Side *a, const Side *b);

/* The width of the hot instructions in bits; 0 for scalar, and -1 if too few are known. */
int evidence_vector_bits(const CodeEvidence *evidence);

/* The function into which the row's function is inlined, if most of its samples are in inlined code; or NULL. */
const char *matched_inlined_into(const MatchedSide *side);
