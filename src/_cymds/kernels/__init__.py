"""Inner loops: one source, compiled per instruction set, behind one function table."""
