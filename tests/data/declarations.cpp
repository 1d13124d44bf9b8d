/* The same declarations serve C++. */
#include "declarations.c" // NOLINT(bugprone-suspicious-include)
