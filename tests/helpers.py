import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def run_command(command, *arguments, status=0, **run_options):
    """Run one of our commands as a user would, and return the finished process."""
    command_line = [str(argument) for argument in (ROOT / command, *arguments)]
    process = subprocess.run(
        command_line, capture_output=True, text=True, check=False, **run_options
    )
    assert process.returncode == status, process.stdout + process.stderr
    assert "Traceback" not in process.stderr
    return process


def write_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path
