"""The SQL statements, in one module for each noun."""
