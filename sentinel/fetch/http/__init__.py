"""HTTP requests: redirects, cookies, transports, the address guard and decompression."""
