"""The entry point, which maps errors and interrupts to messages and exit statuses."""

import io
import os
import signal
import sys

from hstsdk.errors import HstError

_SIGINT_EXIT_STATUS = 130


def main() -> None:
    """Run the command in `sys.argv`."""
    was_interrupted = False

    def handle_interrupt(*_: object) -> None:
        nonlocal was_interrupted
        was_interrupted = True
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, handle_interrupt)
    try:
        _run_app()
    except BaseException:
        # Libraries may convert KeyboardInterrupt to another exception, mostly during import.
        if not was_interrupted:
            raise
        sys.exit(_SIGINT_EXIT_STATUS)
    finally:
        # An interrupt during torch's exit handlers would print a traceback.
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _run_app() -> None:
    from hstsdk.cli.commands import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Labels come from users' files.
    try:
        try:
            app(prog_name="hstsdk")
        finally:
            sys.stdout.flush()
    except HstError as error:
        sys.exit(f"error: {' '.join(str(error).splitlines())}")
    except MemoryError:
        sys.exit("error: not enough memory for this input")
    except OSError as error:
        # Otherwise Python retries the failed flush of stdout at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        sys.exit(f"error: {error.filename or 'the output'}: {error.strerror or error}")
