/* Fixed blocks, and what malloc is made of. */
/* NOLINTBEGIN(bugprone-suspicious-include): one unit for the folder */
#include "fixed/allocate.c"
#include "fixed/chunks.c"
#include "fixed/free.c"
#include "fixed/headroom.c"
#include "fixed/resize.c"
#include "fixed/room.c"
#include "fixed/share.c"
/* NOLINTEND(bugprone-suspicious-include) */
