/* Weak references and finalisers. */
/* NOLINTBEGIN(bugprone-suspicious-include): one unit for the folder */
#include "weak/finalisers.c"
#include "weak/references.c"
#include "weak/watch.c"
/* NOLINTEND(bugprone-suspicious-include) */
