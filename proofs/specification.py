"""The gate's checks that a proof is of the right thing: the specification is the pinned one, the
compiler sees the code that Frama-C saw, and the functions do give answers."""

import hashlib
import re
import subprocess
import tempfile
from pathlib import Path

PROOFS = Path(__file__).resolve().parent
ROOT = PROOFS.parent
PINNED = PROOFS / "specification.txt"
HEADING = """\
# Digests of what is proved: the public contracts, the definitions and the theorems. After a change
# that is meant, `python3 proofs/gate.py --pin` rewrites this file.
"""
PLAIN_COMMENT = re.compile(r"/\*(?!@).*?\*/|//(?!@)[^\n]*", re.S)
PROOF_INCLUDES = re.compile(
    r'^#ifdef __FRAMAC__\n(#include "proofs/(logic|theorems)/\w+\.h"\n)+#endif$', re.M
)
CONDITIONAL = re.compile(r"(?:#|%:|\?\?=)\s*(?:if|elif|else)\w*|\b(?:__FRAMAC|__FC_|OPEN_)\w*")
# Frama-C joins a definition's contract to its declaration's, where `requires \false` would hide.
PUBLIC_CONTRACT = re.compile(
    r"(?:/\*@(?:(?!\*/).)*?\b(?:requires|assumes)\b(?:(?!\*/).)*\*/"
    r"|//@[^\n]*\b(?:requires|assumes)\b[^\n]*\n)(?!\s*static\b)",
    re.S,
)


def code_of(path: Path) -> str:
    """With its annotations, but without its other comments."""
    return PLAIN_COMMENT.sub(" ", path.read_text().replace("\\\n", ""))


def digests() -> list[str]:
    patterns = "reference/*.h", "proofs/logic/*.h", "proofs/theorems/*", "proofs/witness.c"
    paths = sorted(path for pattern in patterns for path in ROOT.glob(pattern))
    return [
        f"{hashlib.sha256(''.join(code_of(p).split()).encode()).hexdigest()}  {p.relative_to(ROOT)}"
        for p in paths
    ]


def pin() -> None:
    PINNED.write_text(HEADING + "".join(f"{line}\n" for line in digests()))


def unpinned() -> list[str]:
    pinned = {line for line in PINNED.read_text().splitlines() if not line.startswith("#")}
    changed = {line.split()[1] for line in pinned.symmetric_difference(digests())}
    return [f"{name}: the specification is not the pinned one" for name in sorted(changed)]


def hidden_from_the_proof() -> list[str]:
    problems = []
    for path in sorted(ROOT.glob("reference/*.[ch]")):
        name, code = path.relative_to(ROOT), code_of(path)
        problems += [
            f"{name}: `{found}` could show Frama-C other code than the compiler"
            for found in CONDITIONAL.findall(PROOF_INCLUDES.sub("", code))
        ]
        if path.suffix == ".c" and PUBLIC_CONTRACT.search(code):
            problems.append(f"{name}: a public function has a precondition outside its header")
    return problems


def never_true() -> list[str]:
    witness = PROOFS / "witness.c"
    headers = "".join(map(code_of, ROOT.glob("reference/*.h")))
    entries = re.findall(r"\bbool ((?:reference|decision)_\w+)\(", headers)
    problems = [f"witness.c never calls {e}" for e in entries if f"({e}(" not in code_of(witness)]
    with tempfile.TemporaryDirectory() as work:
        program = Path(work) / "witness"
        sources = [witness, *ROOT.glob("reference/*.c")]
        build = ["cc", f"-I{ROOT}", *map(str, sources), "-lmpfr", "-o", str(program)]
        for command in build, [str(program)]:
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                return [*problems, f"the witness fails:\n{done.stdout}{done.stderr}"]
    return problems


def check() -> list[str]:
    return unpinned() + hidden_from_the_proof() + never_true()
