"""The man page and the completions, against --help."""

import os
import re
import subprocess

import pytest

# Completes each line of its input in a real zsh, on a terminal of its own.
ZSH_DRIVER = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "PS1=; fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D"
zpty -w shell 'show() { print -r -- "<<$BUFFER"">>"; BUFFER=; }; zle -N show; bindkey "^T" show'
while read -r line; do
    zpty -w -n shell "$line"$'\t\C-T'
    zpty -r shell reply '*<<rowcert*>>*'
    print -r -- ${${reply##*<<}%%>>*}
done
zpty -d shell
"""


@pytest.fixture(scope="module")
def options(rowcert):
    """The long options of each command."""
    commands = re.findall(r"^  ([a-z]+)  ", rowcert("--help").stdout, re.M)
    assert {"run", "report", "compare"} <= set(commands)
    pattern = re.compile(r"^  (?:-., |    )(--[\w-]+)", re.M)
    return {name: pattern.findall(rowcert(name, "--help").stdout) for name in commands}


@pytest.fixture(scope="module")
def bash_offers(build_dir, source_dir):
    def complete(*words):
        script = (
            'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _rowcert "$1"; '
            'echo "${COMPREPLY[@]}"'
        )
        completion = source_dir / "harness/command/manual/rowcert.bash"
        command = ["bash", "-c", script, completion, build_dir / "rowcert", *words]
        return subprocess.check_output(command, text=True).split()

    return complete


def test_the_man_page_has_every_command_and_option(options, build_dir, tool):
    command = [tool("groff"), "-man", "-Tascii", "-P-cbou", "-ww", build_dir / "rowcert.1"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    sections = dict(re.findall(r"^ROWCERT ([A-Z]+)\n((?:(?: .*)?\n)*)", done.stdout, re.M))
    for name, listed in options.items():
        for option in set(listed) - {"--help", "--usage", "--version"}:
            assert re.search(rf"^ +(-., )?{option}\b", sections[name.upper()], re.M)


def test_bash_completes_every_command_and_option(options, bash_offers):
    assert set(options) <= set(bash_offers(""))
    for name, listed in options.items():
        assert bash_offers(name, "--") == listed


def test_bash_completes_values(bash_offers):
    assert bash_offers("run", "--dtype", "f") == ["f16", "f32", "f64"]
    assert bash_offers("run", "--suite", "=", "s") == ["smoke", "standard"]
    assert bash_offers("run", "--strided", "=") == ["yes", "no"]
    assert bash_offers("run", "--strided", "--sui") == ["--suite"]
    assert bash_offers("run", "--op", "log") == ["log_softmax", "logsumexp", "log_softmax_backward"]
    assert bash_offers("eval", "soft") == ["softmax", "softmax_backward"]


def test_zsh_completes(build_dir, source_dir, tool):
    lines = {
        "rowcert compa": "rowcert compare",
        "rowcert run --sui": "rowcert run --suite=",
        "rowcert run --suite smo": "rowcert run --suite smoke",
        "rowcert run --op=argm": "rowcert run --op=argmax",
        "rowcert eval norm": "rowcert eval normalizer",
    }
    done = subprocess.run(
        [tool("zsh"), "-fc", ZSH_DRIVER, "driver", source_dir / "harness/command/manual"],
        input="".join(line + "\n" for line in lines),
        env={**os.environ, "PATH": f"{build_dir}:{os.environ['PATH']}", "TERM": "dumb"},
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    )
    assert [line.strip() for line in done.stdout.splitlines()] == list(lines.values())


def test_the_ci_examples_use_options_that_exist(options, source_dir):
    for name in "github.yml", "gitlab.yml":
        text = (source_dir / "examples/ci" / name).read_text()
        calls = re.findall(r"rowcert (\w+)( .*--.*)", text)
        assert [command for command, _ in calls] == ["run", "report"]
        for command, rest in calls:
            assert set(re.findall(r"--[\w-]+", rest)) <= set(options[command])
