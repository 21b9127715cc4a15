"""Which lines a verdict names, and how it marks an operation within one."""

import pytest

from support.explain import buffer, explain, facts, launch

SITE = "/venv/lib/python3.12/site-packages"
TRITON = [
    (f"{SITE}/triton/backends/nvidia/driver.py", 713, "__call__"),
    (f"{SITE}/triton/runtime/jit.py", 744, "run"),
]
INDUCTOR = [
    ("<string>", 5, "launcher"),
    (f"{SITE}/torch/_inductor/runtime/triton_heuristics.py", 1400, "run"),
    ("/tmp/torchinductor_me/ab/cabc.py", 90, "call"),
]
TORCH = [(f"{SITE}/torch/nn/functional.py", 2551, "embedding")]
MODEL = (f"{SITE}/zoo/models/llama/modeling.py", 388, "forward")
TRAINER = (f"{SITE}/zoo/trainer.py", 2100, "train")
SCRIPT = ("/job/finetune.py", 15, "main")


def stack(*frames):
    return [dict(zip(("file", "line", "function"), frame, strict=True)) for frame in frames]


def verdict(*frames, **members):
    return explain(facts(launch("k", python_stack=stack(*frames), **members)))


def test_installed_line_and_users_line_are_both_given():
    rows = verdict(*TORCH, MODEL, TRAINER, SCRIPT)
    assert rows["launched at"] == "zoo/.../llama/modeling.py:388 in forward"
    assert rows["your code"] == "finetune.py:15 in main"


def test_one_place_is_given_once():
    rows = verdict(*TORCH, ("/job/model.py", 4, "forward"), TRAINER, SCRIPT)
    assert rows["launched at"] == "model.py:4 in forward" and not rows.all("your code")


@pytest.mark.parametrize("plumbing", [TRITON, INDUCTOR, TORCH], ids=["triton", "inductor", "torch"])
@pytest.mark.parametrize(
    "start",
    [
        [("/venv/bin/serve", 8, "<module>")],
        [("/usr/lib/python3.12/threading.py", 1030, "_bootstrap")],
        [
            ("/usr/lib/python3.12/multiprocessing/spawn.py", 122, "spawn_main"),
            ("<string>", 1, "<module>"),
        ],
        [("<frozen runpy>", 198, "_run_module_as_main")],
    ],
    ids=["command", "thread", "worker", "module"],
)
def test_with_all_code_installed_no_launcher_is_blamed(plumbing, start):
    rows = verdict(*plumbing, MODEL, TRAINER, *start)
    assert "driver.py" not in rows.text and "launcher" not in rows.text
    assert rows["launched at"].startswith("zoo/.../llama/modeling.py:388") and not rows.all(
        "your code"
    )


def test_with_only_frameworks_the_generated_code_beats_its_launcher():
    assert "cabc.py:90" in verdict(*INDUCTOR)["launched at"]


def test_a_script_on_the_command_line_is_the_users():
    assert verdict(MODEL, ("<string>", 1, "<module>"))["your code"] == "<string>:1 in <module>"


@pytest.mark.parametrize(
    ("qualified", "shown"),
    [("Llama.forward", "Llama.forward"), ("build.<locals>.Net.forward", "Net.forward")],
)
def test_methods_are_named_with_their_class(qualified, shown):
    frames = [stack(SCRIPT)[0] | {"function": "forward", "qualified": qualified}]
    rows = explain(facts(launch("k", python_stack=frames)))
    assert rows["launched at"] == f"finetune.py:15 in {shown}"


def test_a_buffers_lines_name_the_users_only_where_it_is_another():
    freed = buffer(0, 0x7000_0000, 64, memory="freed")
    freed["allocation"] |= {
        "python_stack": stack(*TORCH, MODEL, ("/job/finetune.py", 9, "main")),
        "freed": {"python_stack": stack(TRAINER, SCRIPT)},
    }
    text = explain(facts(launch("k", freed, python_stack=stack(MODEL, SCRIPT)))).text
    assert (
        "freed at zoo/trainer.py:2100 in train, "
        "allocated at zoo/.../llama/modeling.py:388 in forward, "
        "called from finetune.py:9 in main"
    ) in text


def test_backward_work_of_an_installed_function_is_placed_in_it():
    rows = verdict(
        *TRITON,
        (f"{SITE}/fused/ops.py", 30, "backward"),
        backward={"node": "PyNode", "python_stack": stack(*TORCH, TRAINER, SCRIPT)},
        origin={"kind": "forward", "python_stack": stack(MODEL, TRAINER, SCRIPT)},
    )
    assert rows["backward of"].startswith("zoo/.../llama/modeling.py:388")
    assert rows["launched at"].startswith("fused/ops.py:30")
    assert rows["your code"].startswith("finetune.py:15")


@pytest.mark.parametrize(
    ("source", "drawn"),
    [
        ("h = self.tok(ids).mean(1)",
         "    ~~~~~^^^~~~~~"),
        ("h = self.tok(ids).mean(1)",
         "    ~~~~~~~~~~~~~~^^^^~~~"),
        ("y = table[ids] + bias[0]",
         "    ~~~~~^^^^^"),
        ("y = a * -b + f(c - d) / 2",
         "    ~~~~~~~^~~~~~~~~~~~~~"),
        ("return loss(net(x), y)  # both",
         "            ^^^~~~"),
        ("y = f(')+') @ w ** 2",
         "    ~~~~~~~~^~~~~~~~"),
    ],
)  # fmt: skip
def test_the_guilty_operation_is_marked(source, drawn):
    lines = marked(source, len(drawn) - len(drawn.lstrip()), len(drawn))
    assert lines[2][lines[1].index(source) :] == drawn


@pytest.mark.parametrize(
    ("source", "expression"),
    [
        ("y = f(x, -1)  # g(x)", "f(x, -1)"),
        ("return loss(net(x), y)", "loss(net(x), y)"),
        ("kernel[(n,)](x, y)", "kernel[(n,)](x, y)"),
        ("y += x", "y += x"),
    ],
)
def test_all_that_a_line_does_needs_no_mark(source, expression):
    start = source.index(expression)
    assert marked(source, start, start + len(expression))[2].startswith("  caused by")


@pytest.mark.parametrize(("start", "end"), [(4, 900), (-3, 5), (9, 2), (2**62, 2**63), (5, 16)])
def test_a_mark_outside_its_line_is_ignored(start, end):
    assert marked("y = é(x) + g(x)", start, end)[2].startswith("  caused by")


def marked(source, start, end):
    frame = stack(SCRIPT)[0] | {"source": source, "mark": {"start": start, "end": end}}
    return explain(facts(launch("k", python_stack=[frame]))).text.split("\n")


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("void at::native::vectorized_gather_kernel<16, long>(char*)", "vectorized_gather_kernel"),
        (
            "void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>, "
            "std::array<char*, 3ul> >(int)",
            "vectorized_elementwise_kernel (add)",
        ),
        (
            "void at::native::index_elementwise_kernel<128, 4, at::native::gpu_index_kernel<"
            "at::native::index_put_kernel_impl<float>(long)::{lambda()#1}> >(long)",
            "index_elementwise_kernel (index_put)",
        ),
        (
            "std::enable_if<!(true), void>::type internal::gemvx::kernel<int, int, float>(Params)",
            "kernel<<<(4,1,1),(256,1,1)>>>",
        ),
        (
            "void flash::fwd_kernel<Traits<128, 64, 4, false, cutlass::half_t>, true, false>(P)",
            "fwd_kernel<<<(4,1,1),(256,1,1)>>>",
        ),
        ("void ops::blur<4>(float*)", "ops::blur<4><<<(4,1,1),(256,1,1)>>>"),
    ],
)
def test_kernels_get_the_name_that_a_person_would_say(name, shown):
    assert explain(facts(launch(name)))["caused by"] == f"kernel {shown}  (exact)"
