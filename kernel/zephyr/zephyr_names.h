/* Zephyr's headers, under the names that they have had since version 3.1, or had before. */
#ifndef SNUG_ZEPHYR_NAMES_H
#define SNUG_ZEPHYR_NAMES_H

#if __has_include(<zephyr/kernel.h>)
#include <zephyr/init.h>
#include <zephyr/kernel.h>
#else
#include <init.h>
#include <kernel.h>
#endif

#ifndef STRUCT_SECTION_FOREACH
#define STRUCT_SECTION_FOREACH Z_STRUCT_SECTION_FOREACH
#endif

/* The module's CMakeLists.txt defines this before version 3.4. */
#ifdef SNUG_ZEPHYR_INIT_HAS_DEVICE
#define INIT_PARAMETERS __attribute__((unused)) const struct device *device
#else
#define INIT_PARAMETERS void
#endif

#endif
