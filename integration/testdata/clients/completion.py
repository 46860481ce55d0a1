"""Types at psql on a pseudo-terminal, and prints what completion makes of each line."""

import os
import pty
import re

TAB, INSERT_ALL, START, END = "\t", "\x1b*", "\x01", "\x05"
PROMPT = "ready> "
LINES = [
    f"SELECT * FROM custo{TAB}",
    f"SELECT * FROM a_au{TAB}{TAB}",
    f"SELECT * FROM a.{INSERT_ALL}",
    f'SELECT * FROM a."Od{TAB}',
    f"SELECT * FROM b.invoices WHERE {INSERT_ALL}",
    f"SELECT * FROM customers WHERE fee{TAB}",
    f"SELECT * FROM pg_catalog.pg_names{TAB}",
    f"\\d inv{INSERT_ALL}",
    f"\\dt b.li{TAB}",
    f"\\dv gl{TAB}",
    f"\\di customers_{INSERT_ALL}",
    f"\\dn a{INSERT_ALL}",
    f"\\dT moo{TAB}",
    f"\\df initi{TAB}",
    f"\\du postg{TAB}",
    f"SET search_p{TAB}",
    f"SET intervalstyle TO {INSERT_ALL}",
    f"SHOW datest{TAB}",
    f"DROP VIEW reven{TAB}",
]


def read_to_prompt(terminal: int) -> str:
    seen = b""
    while not seen.endswith(b"\n" + PROMPT.encode()):
        seen += os.read(terminal, 4096)
    return seen.decode()


def main() -> None:
    pid, terminal = pty.fork()
    if pid == 0:
        settings = {"TERM": "dumb", "INPUTRC": os.devnull, "PSQL_HISTORY": os.devnull, "COLUMNS": "1000"}
        os.execvpe("psql", ["psql", "--no-psqlrc", f"--set=PROMPT1={PROMPT}"], os.environ | settings)
    read_to_prompt(terminal)
    for line in LINES:
        # Once completed, the line is made the argument of \echo.
        os.write(terminal, f"{line}{START}\\echo '\\075' '{END}'\n".encode())
        while not (echoed := re.search(r"^= (.*?) *\r$", read_to_prompt(terminal), re.MULTILINE)):
            pass
        print(echoed[1])
    os.write(terminal, b"\\q\n")
    os.waitpid(pid, 0)


main()
