"""What the compiler made of the kernels for AMD cards, read from the module itself."""

import re
import shutil
import struct
import subprocess

import pytest

BUNDLE_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
WAVE_SIZES = {"gfx90a": 64, "gfx942": 64, "gfx950": 64, "gfx1030": 32, "gfx1100": 32, "gfx1201": 32}


def code_object(module, architecture):
    """An offload bundle is a count, then an offset, a size and a named target for each entry."""
    start = module.find(BUNDLE_MAGIC)
    if start < 0:
        return None
    (count,) = struct.unpack_from("<Q", module, start + len(BUNDLE_MAGIC))
    at = start + len(BUNDLE_MAGIC) + 8
    for _ in range(count):
        offset, size, name_size = struct.unpack_from("<3Q", module, at)
        at += 24 + name_size
        if architecture.encode() in module[at - name_size : at]:
            return module[start + offset : start + offset + size]
    return None


@pytest.fixture(scope="module", params=WAVE_SIZES)
def architecture(request):
    return request.param


@pytest.fixture(scope="module")
def kernels(architecture, build_dir, tmp_path_factory):
    """The metadata of each kernel, by name."""
    module = build_dir / "modules" / "rowcert-hip.so"
    cache = (build_dir / "CMakeCache.txt").read_text()
    if not module.exists() or "ROWCERT_HIP_PLATFORM:STRING=amd" not in cache:
        pytest.skip("the HIP back end was not built for AMD")
    if not re.search(f"^ROWCERT_HIP_ARCHITECTURES:.*{architecture}", cache, re.MULTILINE):
        pytest.skip(f"{architecture} is not among ROWCERT_HIP_ARCHITECTURES")
    hipcc = re.search("^ROWCERT_HIPCC:FILEPATH=(.*)", cache, re.MULTILINE)[1]
    readelf = subprocess.run(
        [hipcc, f"--offload-arch={architecture}", "-print-prog-name=llvm-readelf"],
        capture_output=True,
        text=True,
        check=True,
    ).stdout.strip()
    if not shutil.which(readelf):
        pytest.skip("hipcc has no llvm-readelf beside it")

    path = tmp_path_factory.mktemp(architecture) / "kernels.o"
    code = code_object(module.read_bytes(), architecture)
    assert code, f"the module has no code for {architecture}"
    path.write_bytes(code)
    notes = subprocess.check_output([readelf, "--notes", path], text=True)
    entries = re.split(r"^  - ", notes, flags=re.MULTILINE)
    fields = [dict(re.findall(r"^    \.(\w+): +(\S+)$", entry, re.MULTILINE)) for entry in entries]
    found = {entry["name"]: entry for entry in fields if "symbol" in entry}
    assert found
    return found


def test_every_design_is_there_in_every_format(kernels):
    # A softmax has three formats in two kinds of arithmetic, and only `looped` has f64 as well.
    # Kernels that learn their formats at run time come in f32 and in f64.
    wanted = {f"softmax_{design}": 6 for design in ("wave", "tree", "single_row", "split")}
    wanted |= {"softmax_looped": 7, "argmax_block": 4, "argmax_pieces": 3}
    wanted |= {"flash_update": 4, "merge_parts": 4, "backward": 4, "cross_entropy": 4, "topk": 4}
    wanted |= dict.fromkeys(("merge_block", "tiled", "partial", "combine"), 2)
    assert {key: sum(f"{key}_kernel" in name for name in kernels) for key in wanted} == wanted


def test_wave_size(kernels, architecture):
    assert {int(entry["wavefront_size"]) for entry in kernels.values()} == {
        WAVE_SIZES[architecture]
    }


@pytest.mark.parametrize(
    "field", ["sgpr_spill_count", "vgpr_spill_count", "private_segment_fixed_size"]
)
def test_everything_stays_in_registers(kernels, field):
    assert {name: entry[field] for name, entry in kernels.items() if entry[field] != "0"} == {}
