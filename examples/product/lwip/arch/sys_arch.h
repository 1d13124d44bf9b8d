/* lwIP's kernel objects, as os.h has them. A semaphore is a queue of one. */
#ifndef PRODUCT_LWIP_SYS_ARCH_H
#define PRODUCT_LWIP_SYS_ARCH_H

#include "os.h"

typedef struct os_queue *sys_sem_t, *sys_mbox_t;
typedef struct os_mutex *sys_mutex_t;
typedef uint32_t sys_prot_t;
typedef int sys_thread_t;

#define sys_sem_valid(semaphore) (*(semaphore) != NULL)
#define sys_sem_set_invalid(semaphore) (*(semaphore) = NULL)
#define sys_mbox_valid(mailbox) (*(mailbox) != NULL)
#define sys_mbox_set_invalid(mailbox) (*(mailbox) = NULL)

#endif
