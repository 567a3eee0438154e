"""`DistanceMatrix` for each kind of storage. `check_input` selects one."""
