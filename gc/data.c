/* Tagged unions, vectors and C++ classes. */
/* NOLINTBEGIN(bugprone-suspicious-include): one unit for the folder */
#include "data/classes.c"
#include "data/variants.c"
#include "data/vectors.c"
/* NOLINTEND(bugprone-suspicious-include) */
