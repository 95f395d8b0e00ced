"""Plans that share a kernel among parts: the ranks of a job, or several devices."""
