/* The heap at rest: objects, maps, free memory, roots and pins. */
/* NOLINTBEGIN(bugprone-suspicious-include): one unit for the folder */
#include "heap/features.c"
#include "heap/holes.c"
#include "heap/init.c"
#include "heap/map.c"
#include "heap/object.c"
#include "heap/pin.c"
#include "heap/preempted.c"
#include "heap/ranges.c"
#include "heap/request.c"
#include "heap/roots.c"
#include "heap/search.c"
#include "heap/state.c"
#include "heap/stats.c"
#include "heap/status.c"
#include "heap/tasks.c"
#include "heap/visitor.c"
/* NOLINTEND(bugprone-suspicious-include) */
