/* When collections happen, how long they take, and what runs meanwhile. */
/* NOLINTBEGIN(bugprone-suspicious-include): one unit for the folder */
#include "timing/idle.c"
#include "timing/pauses.c"
#include "timing/reserve.c"
#include "timing/thrashing.c"
#include "timing/watchdog.c"
/* NOLINTEND(bugprone-suspicious-include) */
