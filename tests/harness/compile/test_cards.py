"""The same files on a card, where there is one, and cards that cannot be used."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    "path", sorted((HERE / "manners").glob("*.[ch][ui]*")), ids=lambda p: p.name
)
def test_a_card_agrees_with_the_executor(judged, build_dir, path):
    backend, compiler = ("hip", "hipcc") if path.suffix == ".hip" else ("cuda", "nvcc")
    if not shutil.which(compiler) or not (build_dir / f"modules/rowcert-{backend}.so").exists():
        pytest.skip(f"the {backend} back end was not built")
    has_card = Path("/dev/nvidiactl").exists()
    flags = ["-arch=sm_80"] if backend == "cuda" and not has_card else []
    on_card, on_cpu = judged(path, backend=backend, flags=flags), judged(path)
    for name in on_cpu:
        assert on_card[name]["verdict"] == on_cpu[name]["verdict"]


@pytest.fixture
def library(tmp_path):
    def build(name, text, *flags):
        command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / name, *flags]
        subprocess.run(command, input=text, text=True, check=True)
        return tmp_path / name

    return build


def test_an_old_driver_gives_no_verdict(rowcert, build_dir, library, tmp_path):
    if not (build_dir / "modules/rowcert-cuda.so").exists():
        pytest.skip("the cuda back end was not built")
    library("libcuda.so.1", "int cuDriverGetVersion(int *version) { *version = 10020; return 0; }")
    done = rowcert("run", status=3, env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path)})
    assert "10020" in done.stderr
    assert "Update the driver" in done.stderr


def test_the_executor_stands_in_only_with_the_reasons(rowcert):
    done = rowcert("run", "--kernel=argmax.block.f32", "--case=*-ties-*", "--suite=smoke")
    if "Found a GPU" in done.stderr:
        pytest.skip("there is a GPU")
    assert "cuda" in done.stderr.partition("Why:")[2]


CARD = """
#include <rowcert/plugin.h>
#include <stdlib.h>
const char target[] = "hipv4-amdgcn-amd-amdhsa--" BUILT_FOR;
static const char *open_card(int i, rowcert_device_info *info) {
    strcpy(info->driver, "HIP driver 6, gfx942:sramecc+:xnack-");
    return NULL;
}
static const char *allocate(void **to, size_t n) { *to = aligned_alloc(256, n + 256); return NULL; }
static const char *release(void *pointer) { free(pointer); return NULL; }
static const char *copy(void *to, const void *from, size_t n) { memcpy(to, from, n); return NULL; }
static const char *idle(void) { return NULL; }
static const char *launch(const rowcert_call *call) { return SAID; }
const rowcert_plugin *rowcert_plugin_entry(void) {
    static const rowcert_kernel kernel = {"mine", "softmax", "f32", NULL, launch};
    static const rowcert_device card = {open_card, allocate, release, copy, copy, idle};
    static const rowcert_plugin plugin = {ROWCERT_PLUGIN_VERSION, "hip", &kernel, 1, &card};
    return &plugin;
}
"""


@pytest.mark.parametrize(
    ("built_for", "said", "status", "remedy"),
    [
        ("gfx90a", "anything", 3, "--offload-arch=gfx942"),
        ("gfx942", "no kernel image is available for execution on the device", 3, "-arch=native"),
        ("gfx942", "the provided PTX was compiled with an unsupported toolchain.", 3, "driver"),
        ("gfx942", "invalid configuration argument", 1, "invalid configuration"),
    ],
)
def test_no_code_for_the_card_is_no_fault(
    rowcert, source_dir, library, built_for, said, status, remedy
):
    flags = [f'-DBUILT_FOR="{built_for}"', f'-DSAID="{said}"', f"-I{source_dir}/harness/include"]
    done = rowcert(
        "run", "--plugin", library("card.so", CARD, *flags), "--suite=smoke", status=status
    )
    assert remedy in " ".join((done.stdout + done.stderr).split())


def test_amd_cards_are_read_from_the_driver(source_dir, tmp_path):
    for node, version in enumerate([0, 90402, 90010, 90402, 110000, 120001]):
        (tmp_path / f"nodes/{node}").mkdir(parents=True)
        (tmp_path / f"nodes/{node}/properties").write_text(f"a 1\ngfx_target_version {version}\n")
    (tmp_path / "ask.cmake").write_text(
        f'cmake_minimum_required(VERSION 3.22)\ninclude("{source_dir}/kernels/cmake/cards.cmake")\n'
        f'rowcert_choose_hip_architectures(cards "{tmp_path}")\nmessage(STATUS "${{cards}}")\n'
    )
    said = subprocess.check_output(["cmake", "-P", tmp_path / "ask.cmake"], text=True)
    assert said.split() == ["--", "gfx942;gfx90a;gfx1100;gfx1201"]
