/* Snug's tables of types and roots, among the constants. */
. = ALIGN(16);
__start_snug_types = .;
KEEP(*(snug_types))
__stop_snug_types = .;
. = ALIGN(8);
__start_snug_roots = .;
KEEP(*(snug_roots))
__stop_snug_roots = .;
