/* lwIP with its own task, a loopback interface, and all its memory from the kernel's heap. */
#ifndef PRODUCT_LWIPOPTS_H
#define PRODUCT_LWIPOPTS_H

#include "os.h"

#define MEM_LIBC_MALLOC 1
#define MEMP_MEM_MALLOC 1
#define MEM_ALIGNMENT 4
#define mem_clib_malloc(size) product_need(os_malloc(size))
#define mem_clib_free os_free

#define LWIP_NETIF_LOOPBACK 1
#define LWIP_HAVE_LOOPIF 1
#define LWIP_SOCKET 0
#define LWIP_ERRNO_STDINCLUDE 1
#define LWIP_ARP 0
#define LWIP_ICMP 0
#define LWIP_STATS 0
#define IP_REASSEMBLY 0
#define IP_FRAG 0

/* A closed connection is remembered for twice this many milliseconds. */
#define TCP_MSL 500UL

#define TCPIP_THREAD_STACKSIZE 1280
#define TCPIP_THREAD_PRIO 4
#define TCPIP_MBOX_SIZE 16
#define DEFAULT_TCP_RECVMBOX_SIZE 8
#define DEFAULT_UDP_RECVMBOX_SIZE 4
#define DEFAULT_ACCEPTMBOX_SIZE 4

#endif
