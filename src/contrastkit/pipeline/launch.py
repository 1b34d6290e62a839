"""Snakemake in a child process, which loads while its parent reads the config."""

import gc
import json
import os
import signal
import sys
from collections.abc import Generator
from typing import NoReturn

from contrastkit.parallel import use_one_blas_thread


class Snakemake:
    def __init__(self) -> None:
        orders, self._orders = os.pipe()
        self._chatter, chatter = os.pipe()
        sys.stdout.flush()
        self._pid = os.fork()
        if not self._pid:
            os.close(self._orders)
            os.close(self._chatter)
            _serve(orders, chatter)
        os.close(orders)
        os.close(chatter)
        self.failed: bool | None = None

    def run(self, arguments: list[str]) -> Generator[bytes, None, None]:
        """Yields its output line by line."""
        signal.signal(signal.SIGTERM, lambda *_: os.kill(self._pid, signal.SIGTERM))
        with os.fdopen(self._orders, "w") as orders:
            json.dump(arguments, orders)
        with os.fdopen(self._chatter, "rb") as lines:
            try:
                # Yielding from the file itself would close it on an interrupt.
                yield from iter(lines.readline, b"")
            except BaseException:
                os.kill(self._pid, signal.SIGINT)
                lines.read()
                raise
            finally:
                self.failed = bool(os.waitpid(self._pid, 0)[1])

    def close(self) -> None:
        if self.failed is None:
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)


def _serve(orders: int, chatter: int) -> NoReturn:
    status = 1
    try:
        os.dup2(chatter, 1)
        os.dup2(chatter, 2)
        os.close(chatter)
        use_one_blas_thread()  # Snakemake loads numpy and never computes with it.
        gc.disable()  # Imports make many objects and no garbage.
        from snakemake.cli import main

        with os.fdopen(orders) as file:
            sys.argv = ["snakemake", *json.load(file)]
        main(sys.argv[1:])
    except SystemExit as stop:
        status = int(bool(stop.code))
    finally:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(status)
