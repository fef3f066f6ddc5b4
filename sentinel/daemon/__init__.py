"""The long-running processes: the daemon with its scheduler, and PostgreSQL workers."""
