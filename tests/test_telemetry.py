import os
import subprocess
import sys

SCRIPT = """
import structlog
from sentinel.telemetry import configure_logging
configure_logging()
structlog.get_logger().info("lost")
print("carried on")
"""


def test_a_log_that_cannot_be_written_stops_nothing():
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as closed_pipe:
        command = [sys.executable, "-c", SCRIPT]
        result = subprocess.run(command, stdout=subprocess.PIPE, stderr=closed_pipe, check=False)
    assert result.stdout == b"carried on\n"
