/* Checking and explaining the heap. */
/* NOLINTBEGIN(bugprone-suspicious-include): one unit for the folder */
#include "debug/inspect/census.c"
#include "debug/inspect/graph.c"
#include "debug/inspect/inspect.c"
#include "debug/inspect/map.c"
#include "debug/inspect/path.c"
#include "debug/inspect/pins.c"
#include "debug/inspect/queue.c"
#include "debug/inspect/snapshot.c"
#include "debug/inspect/text.c"
#include "debug/verify.c"
#include "debug/walk.c"
#include "debug/wipe.c"
#if SNUG_CHECKED
#include "debug/checked/checked.c"
#include "debug/checked/pointers.c"
#include "debug/checked/poison.c"
#include "debug/checked/report.c"
#include "debug/checked/sanitizer.c"
#include "debug/checked/stress.c"
#endif
/* NOLINTEND(bugprone-suspicious-include) */
