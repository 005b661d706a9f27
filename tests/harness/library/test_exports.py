"""The shared library's outside: its name, and that it exports the header and nothing else."""

import re
import subprocess


def test_it_exports_exactly_what_the_header_declares(build_dir, source_dir):
    header = (source_dir / "harness/include/rowcert/rowcert.h").read_text()
    declared = set(re.findall(r"^ROWCERT_API [^(]*?(\w+)\(", header, re.MULTILINE))
    listing = subprocess.check_output(
        ["nm", "-D", "--defined-only", build_dir / "librowcert.so"], text=True
    )
    exported = {line.split()[-1] for line in listing.splitlines()} - {"ROWCERT_1"}
    assert "rowcert_judge" in declared
    assert exported == {f"{name}@@ROWCERT_1" for name in declared}


def test_its_soname_has_a_version(build_dir):
    listing = subprocess.check_output(["objdump", "-p", build_dir / "librowcert.so"], text=True)
    assert re.search(r"SONAME\s+librowcert\.so\.1$", listing, re.MULTILINE)
