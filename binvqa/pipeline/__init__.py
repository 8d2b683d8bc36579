"""What runs, in which order. jobs.py has the jobs, and each other module the stages of one part of them."""
