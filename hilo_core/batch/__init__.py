"""From a command line to finished files: Request -> Jobs -> outputs. Only the child process loads torch."""
