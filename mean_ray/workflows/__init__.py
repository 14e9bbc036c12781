"""The steps of each job in order, shared by the command line and `jobs/`."""
