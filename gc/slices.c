/* Collecting in slices. */
/* NOLINTBEGIN(bugprone-suspicious-include): one unit for the folder */
#include "slices/barrier.c"
#include "slices/keys.c"
#include "slices/mark.c"
#include "slices/schedule.c"
#include "slices/setup.c"
#include "slices/slide.c"
#include "slices/snapshot.c"
#include "slices/sweep.c"
#include "slices/trigger.c"
/* NOLINTEND(bugprone-suspicious-include) */
