"""Reports a playbook's progress to oneform, and lets oneform admit each play's hosts.

The other end of the messages is protocol.go. This runs under ansible-core 2.14
and later, so under Python 3.9 and later.
"""

from __future__ import annotations

import inspect
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.executor.task_queue_manager import TaskQueueManager
from ansible.plugins.callback import CallbackBase
from ansible.plugins.loader import connection_loader
from ansible.template import Templar

DOCUMENTATION = """
name: oneform
type: stdout
short_description: Events for oneform
description: Prints one JSON message a line for the oneform process that started Ansible.
"""

MARKER = "\x1eoneform "
SSH = ("ssh", "smart")
# Actions that only prepare for other tasks.
CHORES = ("gather_facts", "setup", "include", "include_tasks", "include_role", "validate_argument_spec")

Json = dict[str, Any]


def send(kind: str, **fields: Any) -> None:
    """Print one message, on a line of its own whatever other callbacks print."""
    sys.stdout.write("\n" + MARKER + json.dumps({"kind": kind, **fields}) + "\n")
    sys.stdout.flush()


def ask(routes: list[Json]) -> Json:
    """Wait for oneform to admit the routes. Exit if it refuses, or is gone."""
    path, parent = os.environ["ONEFORM_ANSIBLE_ANSWER"], os.getppid()
    send("admit", routes=routes)
    while not os.path.exists(path):
        if os.getppid() != parent:
            sys.exit(1)
        time.sleep(0.01)
    with open(path, encoding="utf-8") as file:
        answer: Json = json.load(file)
    os.remove(path)
    if answer["stop"]:
        sys.exit(1)
    return answer


@contextmanager
def essential() -> Iterator[None]:
    """End the run on an error. Ansible would only warn, and go on without pins."""
    try:
        yield
    except Exception as error:
        send("fatal", message=f"{type(error).__name__}: {error}")
        sys.exit(1)


def stop_promptly(routes: Routes) -> None:
    """Make a signal end Ansible at once, and its end, however it comes, end every worker.

    Ansible's own way is an exception, which is lost if it is raised during a fork;
    and from 2.19 on each worker has its own session, beyond the reach of oneform.
    """
    main = os.getpid()
    lifeline, held = os.pipe()

    def stop(number: int, _: object) -> None:
        # SIGTERM announces oneform's death, and may come while its other threads still make it our parent.
        if os.getpid() == main and number == signal.SIGTERM:
            routes.abandon()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.kill(0 if os.getpid() == main else os.getpid(), signal.SIGTERM)

    def watch() -> None:
        os.read(lifeline, 1)
        os.kill(0, signal.SIGTERM)
        os._exit(1)

    def forked() -> None:
        nonlocal held
        if held >= 0:
            os.close(held)
            held = -1
            threading.Thread(target=watch, daemon=True).start()

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    os.register_at_fork(after_in_child=forked)


def short(name: str) -> str:
    """Drop the prefix of a built-in plugin's name."""
    return name.removeprefix("ansible.builtin.").removeprefix("ansible.legacy.")


def part(result: Any, name: str) -> Any:
    """Return a result's host, task or result, which are public from 2.19 on."""
    return getattr(result, name) if hasattr(type(result), name) else getattr(result, "_" + name)


def text(value: Any) -> str:
    """Return value as a person would want to read it."""
    return value.strip() if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)


def explain(data: Json) -> str:
    """Say why a task failed."""
    if "censored" in data:
        return "the details are hidden by no_log"
    lines = [text(data[key]) for key in ("msg", "reason") if data.get(key)]
    if data.get("rc") and lines:
        lines[0] = f"{lines[0].rstrip('.')} (exit code {data['rc']})"
    streams = (data.get(key) for key in ("stderr", "module_stderr", "stdout", "module_stdout"))
    lines += [text(stream) for stream in streams if stream and not str(stream).startswith("Shared connection")][:1]
    # Fact gathering reports only the names of the modules that failed, with their causes one level down.
    lines = [explain(module) for module in (data.get("failed_modules") or {}).values()] or lines
    if data.get("failed_when_result") is True:
        lines.append("its failed_when condition is true")
    return ": ".join(dict.fromkeys(lines)) or "it gave no reason"


class Routes:
    """Resolves how hosts are reached, and adds oneform's arguments to Ansible's ssh."""

    def __init__(self, manager: Any) -> None:
        self.manager = manager
        self.known: dict[str, Json] = {}
        self.awaited: set[str] = set()
        self.additions: dict[str, Json] = {}
        self.others: Json = {}
        self.sockets = ""
        # A worker is forked right after v2_runner_on_start, and inherits this.
        self.current: str | None = None

    def resolve(self, play: Any, host: Any) -> Json:
        """Return the route to host in play. Raise AnsibleError if there is none over SSH."""
        variables = self.manager.get_variable_manager().get_vars(play=play, host=host)
        templar = Templar(loader=self.manager.get_loader(), variables=variables)
        connection = templar.template(variables.get("ansible_connection") or play.connection)
        if short(connection) not in SSH:
            raise AnsibleError(f"it uses the {connection} connection")
        names = constants.config.get_plugin_vars("connection", "ssh")
        options = constants.config.get_plugin_options(
            "connection",
            "ssh",
            keys={key: templar.template(value) for key in ("port", "remote_user") if (value := getattr(play, key))},
            variables={name: templar.template(variables[name]) for name in names if name in variables},
        )

        def words(*keys: str) -> list[str]:
            return [word for key in keys for word in shlex.split(options[key] or "")]

        return {
            "name": host.name,
            "program": options["ssh_executable"],
            "address": str(options["host"]),
            "port": int(options["port"] or 0),
            "user": str(options["remote_user"] or ""),
            "keyfile": os.path.expanduser(options["private_key_file"] or ""),
            "timeout": int(options["timeout"]),
            "early": words("ssh_args"),
            "late": words("ssh_common_args", "ssh_extra_args"),
            "checking": options["host_key_checking"] is not False,
            "secret": bool(options["password"] or options.get("private_key")),
        }

    def admit(self, play: Any, batch: list[Any]) -> None:
        """Have oneform wait for the batch, and know every host that a task could be delegated to."""
        due = {host.name for host in batch} - self.awaited
        routes = []
        for host in list(self.manager.get_inventory().hosts.values()):
            if host.name in due or (host.name not in self.known and not host.implicit):
                try:
                    self.known[host.name] = self.resolve(play, host)
                except (AnsibleError, ValueError):
                    continue  # If a task does need this host, Ansible reports what is wrong.
                routes.append({**self.known[host.name], "wait": host.name in due})
        if routes:
            answer = ask(routes)
            self.additions.update(answer["hosts"])
            self.others, self.sockets = answer["others"], answer["sockets"]
            self.awaited.update(route["name"] for route in routes if route["wait"])

    def abandon(self) -> None:
        """Close the shared connections in place of a oneform that was killed."""
        with suppress(OSError):
            for name in os.listdir(self.sockets):
                command = ["ssh", "-F", os.devnull, "-S", name, "-O", "exit", "unused"]
                subprocess.run(command, cwd=self.sockets, capture_output=True, check=False)
        shutil.rmtree(self.sockets, ignore_errors=True)

    def extend_ssh(self) -> None:
        """Add to the ssh plugin's arguments as it reads them. A variable would replace the driver's."""
        plugin = connection_loader.get("ssh", class_only=True)
        original = plugin.get_option

        def get_option(connection: Any, option: str, *args: Any, **kwargs: Any) -> Any:
            value = original(connection, option, *args, **kwargs)
            if option not in ("ssh_args", "ssh_extra_args", "scp_extra_args", "sftp_extra_args"):
                return value
            additions = self.choose(str(original(connection, "host")), int(original(connection, "port") or 0))
            if option == "ssh_args":
                return f"{shlex.join(additions.get('first', []))} {value or ''}"
            return f"{value or ''} {shlex.join(additions.get('last', []))}"

        plugin.get_option = get_option

    def choose(self, address: str, port: int) -> Json:
        """Return the additions for the current task's host, or for the one that it is delegated to."""
        name = self.current
        if name not in self.additions:
            same = [route for route in self.known.values() if route["address"] == address]
            name = next((route["name"] for route in same if route["port"] == port), None)
        return self.additions.get(name or "", self.others)


class Progress:
    """Knows which hosts have nothing more to do."""

    def __init__(self, manager: Any, plays: list[Any]) -> None:
        self.manager = manager
        self.plays = plays
        self.position = 0
        self.batch: list[str] = []
        self.served: set[str] = set()

    def hosts(self, pattern: Any) -> list[str]:
        """Return the targeted hosts that pattern matches, or all of them if that is not known yet."""
        inventory, mismatch = self.manager.get_inventory(), constants.HOST_PATTERN_MISMATCH
        constants.HOST_PATTERN_MISMATCH = "ignore"  # A later play may name a group that is yet to be made.
        try:
            found = inventory.get_hosts("all" if "{" in str(pattern) else pattern, ignore_restrictions=True)
        finally:
            constants.HOST_PATTERN_MISMATCH = mismatch
            inventory.clear_caches()
        return [host.name for host in found]

    def begin(self, play: Any, batch: list[str]) -> None:
        """Note that a play, or its next serial batch, starts; so the one before is over."""
        position = next(i for i in range(self.position, len(self.plays)) if self.plays[i]._uuid == play._uuid)
        self.served = self.served | set(self.batch) if position == self.position else set()
        self.position, self.batch = position, batch
        self.report("progress", self.pending())

    def end(self) -> None:
        """Note that Ansible is done. Only a failure makes it leave work out."""
        self.served.update(self.batch)
        self.report("end", self.pending() if self.failed() else set())

    def pending(self) -> set[str]:
        """Return the hosts that this play has yet to serve, or a later one targets."""
        current, *later = self.plays[self.position :]
        return (set(self.hosts(current.hosts)) - self.served).union(*(self.hosts(play.hosts) for play in later))

    def failed(self) -> set[str]:
        """Return the failed hosts. Unlike the statistics, this has those that another's failure stopped."""
        return {*self.manager._failed_hosts, *self.manager._unreachable_hosts}

    def report(self, kind: str, pending: set[str]) -> None:
        """Send the hosts that are finished, and those that failed."""
        failed = self.failed()
        send(kind, hosts=sorted(set(self.hosts("all")) - pending - failed), failed=sorted(failed))


class CallbackModule(CallbackBase):
    """Turns Ansible's callbacks into messages."""

    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "oneform"

    def __init__(self) -> None:
        super().__init__()
        self.play = ""
        self.announced: dict[str, str] = {}
        self.started: dict[str, float] = {}
        self.items: dict[str, list[str]] = {}
        self.rescued: dict[str, int] = {}

    def v2_playbook_on_start(self, playbook: Any) -> None:
        with essential():
            # Callbacks are not handed the manager that calls them.
            callers = (frame.frame.f_locals.get("self") for frame in inspect.stack(0))
            self.manager = next(caller for caller in callers if isinstance(caller, TaskQueueManager))
            self.routes = Routes(self.manager)
            self.progress = Progress(self.manager, playbook.get_plays())
            if name := os.environ.pop("ONEFORM_ANSIBLE_DESCRIBE", ""):
                self.describe(name)
                sys.exit(0)
            stop_promptly(self.routes)
            self.routes.extend_ssh()
            send("start", hosts=self.progress.hosts("all"))

    def describe(self, name: str) -> None:
        """Send the route to one host, from the first play that reaches it over SSH."""
        host, plays, reason = self.manager.get_inventory().get_host(name), self.progress.plays, "there is no play"
        for play in [play for play in plays if name in self.progress.hosts(play.hosts)] or plays:
            try:
                send("admit", routes=[self.routes.resolve(play, host)])
                return
            except (AnsibleError, ValueError) as error:
                reason = str(error).partition("\n")[0]
        send("admit", message=reason)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        with essential():
            self.play = play.get_name().strip()
            batch = self.manager.get_inventory().get_hosts(play.hosts)
            self.progress.begin(play, [host.name for host in batch])
            self.routes.admit(play, batch)
            send("play", play=self.play, hosts=self.progress.batch)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        with essential():
            self.progress.end()

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        # The name is templated only for the length of this call.
        self.announced[task._uuid] = task.get_name().strip()
        if short(task.action) != "meta":
            send("task", play=self.play, task=self.announced[task._uuid])

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self.v2_playbook_on_task_start(task, False)

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        self.started[host.name] = time.monotonic()
        self.routes.current = None if task.delegate_to else host.name

    def v2_runner_on_ok(self, result: Any) -> None:
        data = part(result, "result")
        self.finish(result, "changed" if data.get("changed") else "ok", self.printed(result))

    def v2_runner_on_skipped(self, result: Any) -> None:
        if short(part(result, "task").action) != "meta":
            self.finish(result, "skipped", "")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        # Ansible counts a rescue before it reports the failure that led to it.
        host = part(result, "host").name
        before, self.rescued[host] = self.rescued.get(host, 0), self.manager._stats.rescued.get(host, 0)
        self.finish(result, "ignored" if ignore_errors or self.rescued[host] > before else "failed", self.cause(result))

    def v2_runner_on_unreachable(self, result: Any) -> None:
        ignored = part(result, "host").name not in self.manager._unreachable_hosts
        self.finish(result, "ignored" if ignored else "unreachable", self.cause(result))

    def v2_runner_item_on_failed(self, result: Any) -> None:
        data = part(result, "result")
        label = "" if "censored" in data else f"item {text(self._get_item_label(data))}: "
        self.items.setdefault(part(result, "host").name, []).append(label + explain(data))

    def cause(self, result: Any) -> str:
        """Say why a task failed, by item if it is a loop."""
        items = self.items.get(part(result, "host").name, [])
        return "; ".join(dict.fromkeys(items)) or explain(part(result, "result"))

    def printed(self, result: Any) -> str:
        """Return what a debug task shows."""
        task, data = part(result, "task"), part(result, "result")
        if short(task.action) != "debug":
            return ""
        key = str(task.args.get("var", "msg"))
        return "\n".join(text(item[key]) for item in data.get("results") or [data] if key in item)

    def finish(self, result: Any, status: str, message: str) -> None:
        """Send a task's result for one host."""
        host, task = part(result, "host").name, part(result, "task")
        # Before 2.19 warnings are wrapped, and a secret that is broken in two escapes redaction.
        columns, self._display.columns = self._display.columns, sys.maxsize
        self._handle_warnings(part(result, "result"))
        self._display.columns = columns
        self.items.pop(host, None)
        file, _, line = (task.get_path() or "").rpartition(":")
        send(
            "result",
            play=self.play,
            task=self.announced.get(task._uuid) or task.get_name(),
            id=task._uuid,
            file=file,
            line=int(line) if line.isdigit() else 0,
            host=host,
            delegate=str(task.delegate_to or ""),
            hosts=self.progress.batch if task.run_once else [],
            status=status,
            message=message,
            chore=short(task.action) in CHORES,
            seconds=time.monotonic() - self.started.get(host, time.monotonic()),
        )
