/* The linker puts this in place of gc/heap/preempted.c, to show that the sweep notices. */
