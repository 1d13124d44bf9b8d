/* Checking and explaining the heap. */
/* NOLINTBEGIN(bugprone-suspicious-include): one unit for the folder */
#include "debug/verify.c"
#include "debug/walk.c"
#include "debug/wipe.c"
/* NOLINTEND(bugprone-suspicious-include) */
