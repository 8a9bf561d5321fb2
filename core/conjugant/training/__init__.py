"""Training blocks of runs in lock step. A single run is a block of one."""
