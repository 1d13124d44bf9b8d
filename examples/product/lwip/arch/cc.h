/* How lwIP reports a fault of its own. */
#ifndef PRODUCT_LWIP_CC_H
#define PRODUCT_LWIP_CC_H

#include "os.h"

#define LWIP_PLATFORM_ASSERT(why) product_fail(why)

#endif
