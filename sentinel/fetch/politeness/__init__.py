"""robots.txt, and the delay and concurrency of requests to each host."""
