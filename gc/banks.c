/* Further RAM banks. */
/* NOLINTBEGIN(bugprone-suspicious-include): one unit for the folder */
#include "banks/allocate.c"
#include "banks/list.c"
/* NOLINTEND(bugprone-suspicious-include) */
