/* Fixed blocks, and what malloc is made of. */
#include "fixed/allocate.c"
#include "fixed/chunks.c"
#include "fixed/free.c"
#include "fixed/headroom.c"
#include "fixed/hooks.c"
#include "fixed/resize.c"
#include "fixed/share.c"
