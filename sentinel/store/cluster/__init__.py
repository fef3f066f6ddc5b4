"""What several machines share on PostgreSQL: the job queue and the hosts' request slots."""
