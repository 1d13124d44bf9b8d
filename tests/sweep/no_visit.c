/* The linker puts this in place of snug_visit_preempted, to show that the sweep notices. */
