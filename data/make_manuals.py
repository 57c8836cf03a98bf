"""Makes the man page and the completions from `tumble --help`.

Usage: make_manuals.py TEMPLATE TUMBLE MAN_PAGE BASH_COMPLETION ZSH_COMPLETION
"""

import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Option:
    heading: str
    name: str
    value: str  # As it follows the name: " FILE", "[=MODE]" or "".
    help: str
    choices: list[str] = field(default_factory=list)


def read_options(text: str) -> list[Option]:
    options: list[Option] = []
    heading = ""
    for line in re.sub(r",\n +", ", ", text).splitlines():
        if match := re.fullmatch(r"(\w[\w ]*):", line):
            heading = match[1]
        elif match := re.fullmatch(r"  (--[a-z-]+)(\[=\w+\]| \S+|)  +(.*)", line):
            options.append(Option(heading, match[1], match[2], match[3]))
        elif match := re.fullmatch(r" +[A-Z]+: (.*)", line):
            options[-1].choices = match[1].split(", ")
    return options


def man_options(options: list[Option]) -> str:
    lines = []
    for previous, option in zip([None, *options], options):
        if not previous or previous.heading != option.heading:
            lines.append(f".SS {option.heading}")
        sentence = option.help[0].upper() + option.help[1:]
        lines += [".TP", rf"\fB{option.name}\fI{option.value}\fR", f"{sentence}."]
        if option.choices:
            lead = "A file, or one of " if option.value == " FILE" else "One of "
            lines.append(lead + ", ".join(rf"\fB{c}\fR" for c in option.choices) + ".")
    return "\n".join(lines).replace("-", r"\-")


def bash_case(option: Option) -> str:
    if option.value == " FILE" and option.choices:
        files = 'compopt -o filenames; mapfile -t COMPREPLY < <(compgen -f -W "{}" -- "$2")'
        return f"{option.name}) {files.format(' '.join(option.choices))}; return ;;"
    if option.value == " FILE":
        return f"{option.name}) return ;;"
    if option.value == " DIR":
        return f"{option.name}) compopt +o default -o dirnames; return ;;"
    offer = f'compopt +o default; words="{" ".join(option.choices)}"'
    if option.value.startswith("["):
        return f"{option.name}) if [[ $joined ]]; then {offer}; fi ;;"
    return f"{option.name}) {offer} ;;"


def bash_completion(options: list[Option]) -> str:
    cases = "\n    ".join(bash_case(option) for option in options if option.value)
    return f"""_tumble() {{
    local flag=$3 joined='' words=''
    # Bash splits --flag=value into three words.
    if [[ ${{COMP_WORDS[COMP_CWORD]}} == = ]]; then
        joined=yes flag=${{COMP_WORDS[COMP_CWORD - 1]}}
    elif [[ $flag == = ]]; then
        joined=yes flag=${{COMP_WORDS[COMP_CWORD - 2]}}
    fi
    if [[ $2 == -* ]]; then
        words="{" ".join(option.name for option in options)}"
    fi
    case $flag in
    {cases}
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _tumble tumble
"""


def zsh_argument(option: Option) -> str:
    # Any option may be repeated, since the later one overrides.
    if not option.value:
        return f"*{option.name}[{option.help}]"
    actions = {" FILE": "_files", " DIR": "_files -/"}
    action = f"({' '.join(option.choices)})" if option.choices else actions.get(option.value, " ")
    if option.value == " FILE" and option.choices:
        action = f"{{compadd {' '.join(option.choices)}; _files}}"
    if option.value.startswith("["):
        return f"*{option.name}=-[{option.help}]::{option.value.strip('[=]')}:{action}"
    value = option.value.strip().replace(":", r"\:")
    return f"*{option.name}=[{option.help}]:{value}:{action}"


def zsh_completion(options: list[Option]) -> str:
    arguments = [*map(zsh_argument, options), "*:model:_files"]
    return "#compdef tumble\n_arguments -S" + "".join(f' \\\n  "{a}"' for a in arguments) + "\n"


def main(template: str, tumble: str, man_page: str, bash: str, zsh: str) -> None:
    def ask(flag: str) -> str:
        return subprocess.check_output([Path(tumble).resolve(), flag], text=True)

    options = read_options(ask("--help"))
    page = Path(template).read_text().replace("@version@", ask("--version").splitlines()[0])
    Path(man_page).write_text(page.replace("@options@", man_options(options)))
    Path(bash).write_text(bash_completion(options))
    Path(zsh).write_text(zsh_completion(options))


if __name__ == "__main__":
    main(*sys.argv[1:])
