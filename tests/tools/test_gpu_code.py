"""What AMD's compiler makes of our shaders. It needs no GPU, and nothing here is timed."""

import re
import sys

import pytest
from conftest import ROOT

sys.path.insert(0, str(ROOT / "tools/bench"))
import gpu_code
import rdna

JOBS = {job.name: job for job in gpu_code.jobs()}


@pytest.fixture(params=gpu_code.FAMILIES)
def family(request):
    return request.param


@pytest.fixture
def compiler(program):
    return program.parent / "wavekiln-compiled"


@pytest.fixture
def cost(compiler, family):
    return lambda name: gpu_code.cost_of(compiler, JOBS[name], family)


@pytest.mark.cpu
def test_the_count_follows_a_loop_that_lanes_leave_one_by_one():
    program = rdna.Program("""
        v_and_b32_e32 v0, 3, v0
        s_mov_b64 s[4:5], exec
    BB1:
        v_add_nc_u32_e32 v0, -1, v0 ; a comment
        v_cmpx_le_i32_e32 0, v0
        s_cbranch_execnz BB1
        s_mov_b64 exec, s[4:5]
        s_endpgm
    """)
    counts = rdna.Counts()
    rdna.Wave([], rdna.LANE, [], counts).run(program)
    assert counts.executed["v_add_nc_u32"] == 4 and counts.executed.total() == 16


@pytest.mark.vulkan
@pytest.mark.parametrize("bits", [32, 64])
def test_a_map_is_neither_contracted_nor_simplified(compiler, family, bits):
    graph = gpu_code.graph_of(
        dict.fromkeys("abc", (f"float{bits}", 999)),
        ("mul", ["a", "b"], {}),
        ("sub", ["c", "mul"], {}),
        ("add", ["sub", "a"], {}),
    )
    graph["nodes"].append({"name": "y", "op": "mul", "inputs": ["add", 0]})
    graph["outputs"] = {"y": "y"}
    [step] = gpu_code.compiled(compiler, graph, family)
    floating = re.findall(rf"\bv_([a-z]+)_f{bits}", step["Assembly"])
    assert sorted(op.replace("sub", "add") for op in floating) == ["add", "add", "mul", "mul"]
    # SPIR-V's SignedZeroInfNanPreserve.
    assert f"4461, {bits});" in step["glsl"]


@pytest.mark.vulkan
def test_butterflies_and_dot_products_keep_their_fmas(compiler, family):
    for name in ["FFT, multiply, inverse, 1024", "`dot_prod`, float32", "FIR, 32 taps, full"]:
        code = gpu_code.compiled(compiler, JOBS[name].graph, family)[0]["Assembly"]
        assert len(re.findall("v_fma", code)) > 3 * len(re.findall("v_mul_f32", code)), name


@pytest.mark.vulkan
@pytest.mark.parametrize("length", [1024, 4096])
def test_convolutions_leave_room_for_half_of_the_waves(cost, length):
    found = cost(f"FFT, multiply, inverse, {length}")
    assert found.waves >= 8 and found.spills == 0 and found.dispatches == 1


@pytest.mark.vulkan
def test_a_cascade_is_three_coalesced_dispatches(cost):
    found = cost("`sosfilt`, 8 sections, 64 x 2^18")
    assert found.dispatches == 3 and found.bytes <= 16 and found.sector_use > 0.95


@pytest.mark.vulkan
@pytest.mark.parametrize(
    "name",
    ["`add`, float32", "`mul_sfs`, int16", "`sum` of axis 0", "`matmul`, 1024, by the product"],
)
def test_loads_are_wide(cost, name):
    found = cost(name)
    assert found.load_bytes == 16 and found.sector_use == 1


@pytest.mark.vulkan
def test_a_filter_takes_few_instructions_beside_its_products(cost):
    assert 32 < cost("FIR, 32 taps, full").instructions < 4 * 32
