"""Training on several processes, through MPI. Lua and Python share all of it."""
