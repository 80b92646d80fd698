/* What the samples and launches show of why a function or kernel changed. */
#pragma once
#include "report/compare/matching.h"

/* Adds phrases, each of which says what became of it in `b`, to the match's reasons. */
void reasons_add(Match *match, const Side *a, const Side *b);

/* The width of its hot instructions in bits; 0 for scalar, and -1 if too few are known. */
int evidence_vector_bits(const CodeEvidence *evidence);

/* The function that holds most of its samples inlined, or NULL. */
const char *matched_inlined_into(const MatchedSide *side);
