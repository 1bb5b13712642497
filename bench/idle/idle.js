// Does nothing: the baseline for memory.
