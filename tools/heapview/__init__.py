"""Host-side views of a Snug heap, from a snapshot or from a halted target."""
