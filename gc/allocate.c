/* Allocation and resizing, which may collect. */
/* NOLINTBEGIN(bugprone-suspicious-include): one unit for the folder */
#include "allocate/allocate.c"
#include "allocate/discard.c"
#include "allocate/request.c"
#include "allocate/resize.c"
/* NOLINTEND(bugprone-suspicious-include) */
