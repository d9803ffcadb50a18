"""Runs in the Python of the user's command, so it uses the standard library alone.

    server.py FOLDER INTERPRETER SCRIPT...   runs the command, and notes the installed modules that it imports
    server.py FOLDER -- PACKAGE...           imports those, except these packages, and forks for each client

The command's own modules are never imported before a fork, so each run starts with none of their state.
"""
# ruff: noqa: PTH100, PTH104, PTH105, PTH109, PTH120, PTH123, PTH208, PTH211

from __future__ import annotations

import ast
import atexit
import contextlib
import gc
import importlib
import io
import os
import runpy
import signal
import socket
import sys
import threading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn, TextIO

UNSAFE = 78
"""The exit status if a package cannot be forked. The last line of the log then names it, and says why."""
_STANDARD_LIBRARY = os.path.dirname(os.__file__)


def _run(rest: list[str]) -> None:
    """Does what `python SCRIPT` or `python -m MODULE` does."""
    try:
        if rest[0] == "-m":
            sys.argv[:], sys.path[0] = rest[1:], os.getcwd()
            runpy.run_module(rest[1], run_name="__main__", alter_sys=True)
        else:
            sys.argv[:], sys.path[0] = rest, os.path.dirname(os.path.realpath(rest[0]))
            runpy.run_path(os.path.abspath(rest[0]), run_name="__main__")
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals.get("__file__") in (__file__, runpy.__file__):
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        sys.exit(1)


def _is_installed(file: str) -> bool:
    return "/site-packages/" in file or "/dist-packages/" in file or file.startswith(_STANDARD_LIBRARY)


class _ImportRecorder:
    """Writes each import at once, since a tool server is killed and does not exit."""

    def __init__(self, notes: TextIO, own_package: str) -> None:
        self._notes, self._own_package, self._env = notes, own_package, dict(os.environ)
        self._pid = os.getpid()

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        # `importlib.util.find_spec` only asks whether a module exists.
        is_import = sys._getframe(2).f_code.co_name == "_find_and_load_unlocked"
        if not is_import or name.partition(".")[0] == self._own_package or os.getpid() != self._pid:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (one.find_spec(name, path, target) for one in later)), None)
        if spec and _is_installed(spec.origin or ""):
            # A library may read a variable as it is imported, which the app may have loaded from a file.
            env = dict(os.environ)
            print(ascii((name, spec.origin, None if env == self._env else env)), file=self._notes, flush=True)
            self._env = env
        return spec


def _record(folder: str, python: str, rest: list[str]) -> None:
    notes = open(f"{folder}/imports", "w", encoding="ascii")  # noqa: SIM115
    start = (ast.literal_eval(python), rest, os.getcwd(), dict(os.environ))
    print(ascii(start), file=notes, flush=True)
    sys.meta_path.insert(0, _ImportRecorder(notes, rest[1].partition(".")[0] if rest[0] == "-m" else ""))
    _run(rest)


def _open_files() -> int:
    return len(os.listdir("/proc/self/fd"))


def _has_other_threads() -> bool:
    """Some libraries, such as NumPy's OpenBLAS, end their threads when the process forks."""
    if len(os.listdir("/proc/self/task")) > 1:
        if not (child := os.fork()):
            os._exit(0)
        os.waitpid(child, 0)
    return len(os.listdir("/proc/self/task")) > 1


def _refuse(module: str, why: str) -> NoReturn:
    print(f"\n{module.partition('.')[0]} {why}", file=sys.stderr, flush=True)
    os._exit(UNSAFE)


def _preload(folder: str, left_out: list[str]) -> dict[str, str]:
    """Gives the variables that the imports have set."""
    with open(f"{folder}/imports", encoding="ascii") as notes:
        imports = [ast.literal_eval(line) for line in list(notes)[1:] if line.endswith("\n")]
    open_files, variables = _open_files(), dict[str, str]()
    for name, file, env in imports:
        if env is not None:
            os.environ.clear()
            os.environ.update(env)
        if name in sys.modules or name.partition(".")[0] in left_out:
            continue
        before, known = dict(os.environ), set(sys.modules)
        # An optional import may have failed in the first run too.
        with contextlib.suppress(Exception):
            importlib.import_module(name)
        variables.update(os.environ.items() - before.items())
        if changed := [key for key, value in before.items() if os.environ.get(key) != value]:
            _refuse(name, f"changes {changed[0]} when it is imported")
        # A task's addresses hold its id too.
        thread, new = before.get("SEATRIAL_THREAD"), _modules_since(known)
        values = (value for one in new for value in list(vars(sys.modules[one]).values()))
        if thread and any(type(value) is str and thread in value for value in values):
            _refuse(name, "keeps a variable that differs from run to run")
        files = {one: vars(sys.modules[one]).get("__file__") for one in new}
        if (files.get(name) or file) != file:
            _refuse(name, "is found in another place than the app finds it")
        if any(isinstance(one, str) and os.sep in one and not _is_installed(one) for one in files.values()):
            _refuse(name, "imports code that is not installed")
        if _has_other_threads():
            _refuse(name, "starts a thread when it is imported")
        if _open_files() > open_files:
            _refuse(name, "opens a file or a connection when it is imported")
    return variables


def _modules_since(known: set[str]) -> list[str]:
    """`multiprocessing` gives this file a second name."""
    return [
        name
        for name in set(sys.modules) - known - {"__mp_main__"}
        if isinstance(sys.modules[name], type(sys))
    ]


def _supervise(client: socket.socket, child: int) -> NoReturn:
    """Tells the client how the run ended. The run is killed if the client is, even after Seatrial's death."""

    def end_with_the_client() -> None:
        with contextlib.suppress(OSError):
            client.recv(1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=end_with_the_client).start()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with contextlib.suppress(OSError):
        client.sendall(b"%d\n" % status)
    threading.Event().wait()
    raise AssertionError("the other thread ends this process")


def _become_a_run(folder: str, client: socket.socket, variables: dict[str, str]) -> list[str]:
    """Returns in a new process, which has the client's files, folder and environment."""
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _, files, _, _ = socket.recv_fds(client, 1, 3)
    with client.makefile() as lines:
        client_id, cwd, env, rest = ast.literal_eval(lines.readline())
    # `Processes` finds the run by this link. Its own mark does not show in a forked process.
    link = f"{folder}/../{client_id}"
    os.symlink(str(os.getpid()), f"{link}.new")
    os.replace(f"{link}.new", link)
    child = os.fork()
    for number, file in enumerate(files):
        if not child:
            os.dup2(file, number)
        os.close(file)
    if child:
        _supervise(client, child)
    client.close()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update({**env, **variables})
    # Python seeds `random` anew after a fork, and NumPy does not.
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
    return list(rest)


def _flush_files() -> None:
    """The collector lists only the run's own objects, since the shared ones are frozen."""
    for file in (
        *(one for one in gc.get_objects() if issubclass(type(one), io.IOBase)),
        sys.stdout,
        sys.stderr,
    ):
        with contextlib.suppress(Exception):
            file.flush()


class _QuickExit:
    """Ends a run without freeing the shared libraries, which takes a quarter of a short run's time."""

    def __init__(self) -> None:
        self.has_returned = False
        self.shared: set[str] = set()
        # Registered before any library's handler, so it runs after them all, and after threads have ended.
        atexit.register(self._exit)

    def _exit(self) -> None:
        if not self.has_returned:
            return
        # A collection closes a file's layers in any order, which would lose what is buffered.
        _flush_files()
        for name in sys.modules.keys() - self.shared:
            del sys.modules[name]
        gc.collect()
        _flush_files()
        os._exit(0)


def _serve(folder: str, left_out: list[str]) -> None:
    quick_exit = _QuickExit()
    variables = _preload(folder, left_out)
    sys.stdout.flush()
    # A collection would write to every object's page, and so copy it in each run.
    gc.collect()
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/new")
        listener.listen(256)
        os.rename(f"{folder}/new", f"{folder}/socket")
        while True:
            client, _ = listener.accept()
            if not os.fork():
                break
            client.close()
    quick_exit.shared = set(sys.modules)
    _run(_become_a_run(folder, client, variables))
    # A run that raises SystemExit ends in Python's usual way.
    quick_exit.has_returned = True


if __name__ == "__main__":
    if sys.argv[2] == "--":
        _serve(sys.argv[1], sys.argv[3:])
    else:
        _record(sys.argv[1], sys.argv[2], sys.argv[3:])
