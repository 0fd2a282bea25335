"""Types at an interactive shell, in a folder with the file a, and locked.key under the passphrase sesame."""

import os
import pty
import select
import signal
import termios
import time
from pathlib import Path

PATIENCE = 120
ASKS = "sh -c 'echo $$ >pid; exec pqsign sign -k locked.key a'"


class Shell:
    def __init__(self):
        child, self.terminal = pty.fork()
        if child == 0:
            for each in (signal.SIGINT, signal.SIGTSTP, signal.SIGTTOU):
                signal.signal(each, signal.SIG_DFL)
            os.execvpe("sh", ["sh", "-i"], os.environ | {"PS1": "ready>"})
        self.screen = self.unread = ""
        self.type("", "ready>")

    def type(self, keys, awaited):
        """Gives what the screen has shown since the last text that was awaited."""
        os.write(self.terminal, keys.encode())
        while awaited not in self.unread:
            assert select.select([self.terminal], [], [], PATIENCE)[0], f"no {awaited} after {self.screen}"
            more = os.read(self.terminal, 999).decode()
            self.screen += more
            self.unread += more
        shown, _, self.unread = self.unread.partition(awaited)
        return shown

    def echoes(self):
        return bool(termios.tcgetattr(self.terminal)[3] & termios.ECHO)


def await_stop():
    status = Path("/proc", Path("pid").read_text().strip(), "status")
    deadline = time.monotonic() + PATIENCE
    while "(stopped)" not in status.read_text():
        assert time.monotonic() < deadline, "it did not stop"
        time.sleep(0.01)


def main():
    shell = Shell()
    shell.type(ASKS + "\n", "Passphrase for")
    shell.type("ses\3", "ready>")
    assert shell.echoes()
    assert "[130]" in shell.type('echo "[$?]"\n', "ready>")

    shell.type(ASKS + "\n", "Passphrase for")
    os.write(shell.terminal, b"ses")
    os.kill(int(Path("pid").read_text()), signal.SIGTERM)
    shell.type("", "ready>")
    assert "[143]" in shell.type('echo "[$?]"\n', "ready>")

    # The script stops at once, so the shell may take the terminal back before pqsign has seen the signal.
    Path("script").write_text(ASKS + "\ntrue\n")
    shell.type("sh script\n", "Passphrase for")
    for _ in range(10):
        shell.type("\x1a", "ready>")
        await_stop()
        assert shell.echoes()
        shell.type("fg\n", "Passphrase for")
    shell.type("sesame\n", "ready>")
    assert shell.echoes()
    assert "ses" not in shell.screen


if __name__ == "__main__":
    main()
