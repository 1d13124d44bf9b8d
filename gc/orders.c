/* The two orders beside sliding: pools, which Two-Finger packs, and linearising. */
/* NOLINTBEGIN(bugprone-suspicious-include): one unit for the folder */
#include "orders/cells.c"
#include "orders/linear.c"
#include "orders/pool.c"
#include "orders/trace.c"
#include "orders/two_finger.c"
#include "orders/visit.c"
/* NOLINTEND(bugprone-suspicious-include) */
