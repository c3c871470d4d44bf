"""Runs the Python apps as forks of itself, so that their libraries are imported only once.

Its arguments are the modules to import. drivers/launchers.py gives the protocol.
"""

import importlib
import json
import os
import runpy
import sys


def serve():
    """Returns only in a child, with what that is to run."""
    for line in sys.stdin:
        request = json.loads(line)
        if "pid" in request:
            ended, status = os.waitpid(request["pid"], os.WNOHANG)
            answer = os.waitstatus_to_exitcode(status) if ended else None
        elif not (answer := os.fork()):
            return request
        print(json.dumps(answer), flush=True)
    sys.exit()


def run(arguments, environment, output):
    os.setsid()
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    log = os.open(output, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.dup2(log, 1)
    os.dup2(log, 2)
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = arguments
        runpy.run_path(arguments[0], run_name="__main__")
    # Tearing down the interpreter would take longer than the call did.
    sys.stdout.flush()
    os._exit(0)


for name in sys.argv[1:]:
    importlib.import_module(name)
run(**serve())
