/* The collector. */
/* NOLINTBEGIN(bugprone-suspicious-include): one unit for the folder */
#include "collect/collect.c"
#include "collect/age.c"
#include "collect/invariants.c"
#include "collect/mark.c"
#include "collect/move.c"
#include "collect/pins.c"
#include "collect/plan.c"
#include "collect/rescan.c"
#include "collect/slide.c"
#include "collect/sweep.c"
#include "collect/update.c"
/* NOLINTEND(bugprone-suspicious-include) */
