"""Installs the build, moves the tree, and uses it from outside the checkout."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest

NO_VERDICT = 3
CTEST_FAILED = 8


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert status in (None, done.returncode), done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def cache(build_dir):
    text = (build_dir / "CMakeCache.txt").read_text()
    return dict(re.findall(r"^(\w+):\w+=(.*)$", text, re.MULTILINE))


@pytest.fixture(scope="module")
def c_flags(cache):
    """A sanitized library needs its run time in the program that loads it."""
    return ["-O2"] + ["-fsanitize=address,undefined"] * (cache["ROWCERT_SANITIZE"] == "ON")


@pytest.fixture(scope="module")
def prefix(build_dir, cache, tmp_path_factory):
    first = tmp_path_factory.mktemp("install") / "first"
    run(cache["CMAKE_COMMAND"], "--install", build_dir, "--prefix", first)
    return first.rename(first.with_name("moved here"))


@pytest.fixture
def examples(prefix, tmp_path):
    return shutil.copytree(prefix / "share/doc/rowcert/examples/plugin", tmp_path / "vendor")


@pytest.fixture
def project(cache, c_flags, prefix, examples):
    """Builds the examples with find_package(), and runs some of their CTest tests."""

    def build_and_test(tests, *options, status=0):
        build, cmake = examples / "build", cache["CMAKE_COMMAND"]
        flags = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_FLAGS={' '.join(c_flags)}"]
        generator = ["-G", cache["CMAKE_GENERATOR"]]
        run(cmake, "-S", examples, "-B", build, *generator, "-DSUITE=smoke", *flags, *options)
        run(cmake, "--build", build)
        ctest = [cache["CMAKE_CTEST_COMMAND"], "--output-on-failure", "--no-tests=error"]
        return run(*ctest, "-R", tests, cwd=build, status=status).stdout

    return build_and_test


def test_the_tree_is_whole_and_names_no_old_place(prefix, build_dir, source_dir):
    for path in [
        "bin/rowcert",
        "include/rowcert/plugin.h",
        "include/rowcert/rowcert.h",
        "lib/librowcert.so",
        "share/rowcert/report.schema.json",
        "share/rowcert/vectors/manifest.txt",
        "share/rowcert/vectors/golden/softmax.json",
        "share/man/man1/rowcert.1",
        "share/bash-completion/completions/rowcert",
        "share/zsh/site-functions/_rowcert",
    ]:
        assert (prefix / path).stat().st_size > 0
    modules = {path.name for path in (build_dir / "modules").glob("*.so")}
    assert {path.name for path in (prefix / "lib/rowcert").glob("*.so")} == modules
    for path in [*(prefix / "lib/cmake/rowcert").iterdir(), prefix / "lib/pkgconfig/rowcert.pc"]:
        for place in (build_dir, source_dir, prefix.parent):
            # A checkout may be /rowcert, which also ends relative paths.
            assert not re.search(rf"(?<![\w}}]){re.escape(str(place))}/", path.read_text())


def test_the_moved_program_finds_its_modules(prefix, tmp_path):
    if not (prefix / "lib/rowcert/rowcert-sim32.so").exists():
        pytest.skip("the CPU executor was not built")
    (tmp_path / "link").symlink_to(prefix / "bin/rowcert")
    command = ["./link", "run", "--backend", "sim32", "--kernel", "argmax.auto*", "--dtype", "f16"]
    assert "Conforms" in run(*command, "--case", "*-ties-*", cwd=tmp_path).stdout


def test_files_get_a_verdict_from_the_moved_program(prefix, tmp_path):
    (tmp_path / "x.txt").write_text("1 3 2\n")
    command = [prefix / "bin/rowcert", "check", "--op=argmax", "--input=x.txt", "--output=-"]
    run(*command, input="1", cwd=tmp_path)
    run(*command, input="2", cwd=tmp_path, status=1)


def test_find_package_adds_conformance_to_ctest(project, examples):
    assert "0 tests failed out of 3" in project("host|device|library")
    for name, backend in [("host", "host"), ("device", "my-accelerator")]:
        report = json.loads((examples / f"build/rowcert/{name}/report.json").read_text())
        assert (report["verdict"], report["kernels"][0]["backend"]) == ("pass", backend)
    source = examples / "my_softmax.c"
    source.write_text(source.read_text().replace("double sum = 0;", "double sum = 0.01;"))
    assert "2 tests failed out of 2" in project("host|library", status=CTEST_FAILED)


def test_cuda_source_is_compiled_for_the_executor_and_follows_its_headers(project, examples):
    assert "0 tests failed out of 1" in project("sim64")
    with (examples / "my_softmax.h").open("a") as header:
        print("#include <math.h>\n#define expf exp2f", file=header)
    assert "1 tests failed out of 1" in project("sim64", status=CTEST_FAILED)


def test_no_verdict_fails_unless_it_may_be_skipped(project, examples):
    with (examples / "CMakeLists.txt").open("a") as lists:
        for name in ("strict", "lenient SKIP_IF_NO_VERDICT"):
            print(f"rowcert_add_test(NAME {name} PLUGIN device_plugin ARGS --device 1)", file=lists)
    output = project("strict|lenient", status=CTEST_FAILED)
    assert re.search(r"strict \.+\*\*\*Failed", output)
    assert re.search(r"lenient \.+\*\*\*Skipped", output)


def test_pkg_config(cache, c_flags, prefix, examples):
    environment = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}

    def compile_with(questions, *arguments):
        answer = run(cache["PKG_CONFIG_EXECUTABLE"], *questions, "rowcert", env=environment)
        flags = [*c_flags, *shlex.split(answer.stdout), "-lm"]
        run(cache["CMAKE_C_COMPILER"], *arguments, "my_softmax.c", *flags, cwd=examples)

    compile_with(["--cflags"], "-shared", "-fPIC", "host_plugin.c", "-o", "host.so")
    command = [prefix / "bin/rowcert", "run", "--plugin", "./host.so", "--suite", "smoke"]
    assert "Conforms" in run(*command, cwd=examples).stdout
    compile_with(["--cflags", "--libs"], "judge_tensors.c", "-o", "judge")
    assert "Conforms" in run(examples / "judge", cwd="/").stdout


@pytest.mark.parametrize(("backend", "compiler"), [("cuda", "nvcc"), ("hip", "hipcc")])
def test_gpu_plugins_conform_or_give_no_verdict(
    project, prefix, examples, monkeypatch, backend, compiler
):
    folders = os.pathsep.join([os.environ["PATH"], "/usr/local/cuda/bin", "/opt/rocm/bin"])
    found = shutil.which(compiler, path=folders)
    if found is None:
        pytest.skip(f"there is no {compiler}")
    monkeypatch.setenv(f"{backend.upper()}CXX", found)
    output = project(backend, f"-DWITH_{backend.upper()}=ON")
    program = prefix / "bin/rowcert"
    own = ["--backend", backend, "--kernel", "argmax.auto*", "--suite", "smoke"]
    has_device = run(program, "run", *own, status=None).returncode != NO_VERDICT
    assert ("***Skipped" not in output) == has_device
    if not has_device:
        (plugin,) = (examples / "build").glob(f"*{backend}_plugin.so")
        assert backend in run(program, "run", "--plugin", plugin, status=NO_VERDICT).stderr.lower()


def test_the_tuned_kernels_need_no_harness(cache, prefix, tmp_path):
    if not (prefix / "lib/librowcert-kernels-cuda.a").exists():
        pytest.skip("the cuda back end was not built")
    example = prefix / "share/doc/rowcert/examples/kernels/train_step.cu"
    flags = [f"-I{prefix}/include", f"-L{prefix}/lib", "-lrowcert-kernels-cuda"]
    run(cache["CMAKE_CUDA_COMPILER"], example, *flags, "-o", tmp_path / "step")
    assert "rowcert" not in run("ldd", tmp_path / "step").stdout
    if shutil.which("nvidia-smi") is None:
        pytest.skip("it links, but there is no card to run it")
    assert run(tmp_path / "step").stdout.splitlines() == [
        "predicted 7, loss 0.2691, gradient at the target -0.2359",
        "predicted 42, loss 12.2691, gradient at the target -1.0000",
    ]


def test_packages(cache, build_dir, tmp_path):
    if cache["ROWCERT_SANITIZE"] == "ON" or shutil.which("dpkg-shlibdeps") is None:
        pytest.skip("needs dpkg-dev, and a build without sanitizers")
    run(cache["CMAKE_CPACK_COMMAND"], "-B", tmp_path, cwd=build_dir)
    (tarball,) = tmp_path.glob("rowcert-*.tar.gz")
    (package,) = tmp_path.glob("rowcert_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    assert "libmpfr" in depends
    assert "hip" not in depends
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    run("tar", "xzf", tarball, cwd=tmp_path)
    for tree in (tmp_path / "root/usr", tmp_path / tarball.name.removesuffix(".tar.gz")):
        answer = run(tree / "bin/rowcert", "eval", "softmax", "--dtype", "bf16", "--json", "0", "0")
        assert json.loads(answer.stdout)["bits"] == ["0x3f00", "0x3f00"]
        assert (tree / "lib/cmake/rowcert/rowcert-config.cmake").exists()
