"""A label belongs to the launch that was made under it."""

import pytest

from gen.python_layouts import VERSIONS
from support.bundles import unpack
from support.package import installed_python, run_program


def labels_by_kernel(result):
    launches = [call for call in result.trace["recent_calls"] if "kernel" in call]
    return {c["kernel"]["name"].removeprefix("fake_nop_"): c.get("labels") for c in launches}


def test_the_guilty_launch_keeps_its_labels_in_record_mode(tmp_path):
    source = """
        import cudaguard
        start()
        cudaguard.label_process(test="test_a.py::test_b[c]")
        for step in range(5):
            with cudaguard.label(step=step):
                late_fault(300000) if step == 2 else nop("step")
        cudaguard.label_process(test="another")
        cu("cuCtxSynchronize")
        say(cudaguard.last_verdict().labels)
    """
    result, [labels] = run_program(tmp_path, source, mode="record")
    assert result.culprit["labels"] == labels == {"test": "test_a.py::test_b[c]", "step": "2"}


@pytest.mark.parametrize("version", VERSIONS)
def test_labels_follow_pythons_contexts(tmp_path, version):
    source = """
        import asyncio, contextvars, cudaguard
        context = start()
        def elsewhere(name):
            cu("cuCtxSetCurrent", context)
            nop(name)
        async def serve(request):
            with cudaguard.label(request=request):
                await asyncio.sleep(0)
                nop(request)
                await asyncio.to_thread(elsewhere, request + "_pooled")
        async def main():
            await asyncio.gather(serve("a"), serve("b"))
        nop("before")
        cudaguard.label_process(job=1)
        cudaguard.label(step=7)
        asyncio.run(main())
        thread = threading.Thread(target=contextvars.Context().run, args=(elsewhere, "thread"))
        thread.start()
        thread.join()
        # The tree that holds a context's values deepens, and changes its kinds of node.
        for count in (10, 100, 3000):
            for _ in range(count):
                contextvars.ContextVar("other").set(b"other\\0wrong\\0")
            with cudaguard.label(job=count, step=None):
                nop(count)
            nop(f"after_{count}")
    """
    result, _ = run_program(tmp_path, source, python=installed_python(version), trace_at_exit=1)
    outer = {"job": "1", "step": "7"}
    assert labels_by_kernel(result) == {
        "before": None,
        **{name: outer | {"request": name[0]} for name in ("a", "b", "a_pooled", "b_pooled")},
        "thread": {"job": "1"},
        **{str(count): {"job": str(count)} for count in (10, 100, 3000)},
        **{f"after_{count}": outer for count in (10, 100, 3000)},
    }


def test_a_graph_has_the_labels_of_its_launch(tmp_path):
    source = """
        import cudaguard
        start()
        s, graph = stream(), c_void_p()
        with cudaguard.label(step="capture"):
            cu("cuStreamBeginCapture_v2", s, 0)
            late_fault(on=s)
            cu("cuStreamEndCapture", s, byref(graph))
        with cudaguard.label(step="replay"):
            cu("cuGraphLaunch", make(driver, "cuGraphInstantiateWithFlags", graph, 0), s)
        cudaguard.wait()
    """
    result, _ = run_program(tmp_path, source, mode="record")
    assert result.culprit["labels"] == {"step": "replay"}


def test_secrets_are_masked_and_ids_are_not(tmp_path):
    kept = {
        "test": "t/test_key.py::TestFlashAttentionV2Backward::test_conv2d[bfloat16-4096x128]",
        "request": "0b7e2c1a-93f4-4c57-a1d2-5e6f7a8b9c0d",
        "model": "LlamaForSequenceClassification",
        "text": "über \x1b[31m <b> %s",
    }
    masked = {
        "api_key": ("short", "***"),
        "url": ("https://ann:hunter2@host/v1?token=abc", "https://***@host/v1?token=***"),
        "user": ("hf_" + "aB3" * 11, "hf_***"),
        "lower": ("qwhzk" * 5, "***"),
        "completion": ("cmpl-" + "0123abcd" * 4, "cmpl-0123ab***"),
    }
    given = kept | {name: value for name, (value, _) in masked.items()}
    source = f"import cudaguard; start(); cudaguard.label(**{given}); fault()"
    result, _ = run_program(tmp_path, source)
    assert result.culprit["labels"] == kept | {name: shown for name, (_, shown) in masked.items()}
    assert "\x1b" not in result.stderr and "hunter2" not in result.stderr


def test_odd_values_are_kept_as_text_and_too_many_are_refused(tmp_path):
    source = """
        import cudaguard
        start()
        for setter, labels in [
            (cudaguard.label, {f"n{i}": i for i in range(17)}),
            (cudaguard.label, {"": 1}),
            (cudaguard.label_process, {f"n{i}": "x " * 200 for i in range(30)}),
        ]:
            try:
                setter(**labels)
            except ValueError as error:
                say(str(error))
        cudaguard.label_process(**{f"n{i}": None for i in range(30)})
        cudaguard.label(zero="a\\0b", half="\\ud800", empty="", long="é" * 10**6)
        fault()
    """
    result, said = run_program(tmp_path, source)
    assert [said[0][:10], said[1][:14], said[2][:7]] == ["at most 16", "a label's name", "no room"]
    odd = {"zero": "a\\x00b", "half": "\\ud800", "empty": "", "long": "é" * 218 + "..."}
    assert result.culprit["labels"] == odd


def test_each_test_gets_its_own_verdict_for_one_lines_finding(tmp_path):
    source = """
        import cudaguard
        start()
        for test in "aab":
            if test != getattr(cudaguard.last_verdict(), "labels", {}).get("test"):
                cudaguard.label_process(test=test)
            overrun()
        say([verdict.labels["test"] for verdict in cudaguard.verdicts()])
    """
    assert run_program(tmp_path, source)[1] == [["a", "b"]]


def test_one_label_serves_several_blocks(tmp_path):
    source = """
        import cudaguard
        start()
        evaluation = cudaguard.label(phase="evaluation")
        for step in range(2):
            with evaluation:
                nop(f"in_{step}")
            cudaguard.label(step=step)
        nop("out")
    """
    assert labels_by_kernel(run_program(tmp_path, source, trace_at_exit=1)[0]) == {
        "in_0": {"phase": "evaluation"},
        "in_1": {"step": "0", "phase": "evaluation"},
        "out": {"step": "1"},
    }


def test_one_label_serves_several_tasks_at_once(tmp_path):
    source = """
        import asyncio, contextvars, cudaguard
        start()
        evaluation = contextvars.Context().run(cudaguard.label, phase="evaluation")
        async def serve(request):
            with cudaguard.label(request=request):
                with evaluation:
                    await asyncio.sleep(0)
                    nop(f"in_{request}")
                nop(f"after_{request}")
        async def main():
            await asyncio.gather(*map(serve, "ab"))
        asyncio.run(main())
        def stream():
            with cudaguard.label(request="c"):
                yield
        unfinished = stream()
        contextvars.Context().run(next, unfinished)
        unfinished.close()
        nop("out")
    """
    assert labels_by_kernel(run_program(tmp_path, source, trace_at_exit=1)[0]) == {
        **{f"in_{name}": {"request": name, "phase": "evaluation"} for name in "ab"},
        **{f"after_{name}": {"request": name} for name in "ab"},
        "out": None,
    }


def test_a_child_forked_after_the_import_has_its_own_memory_read(tmp_path):
    source = """
        import cudaguard
        if os.fork() == 0:
            start()
            image = bytes(1 << 20).replace(b"\\0", b"x", 5)  # mapped in the child alone
            module = make(driver, "cuModuleLoadData", image)
            store = make(driver, "cuModuleGetFunction", module, b"fake_store")
            launch(store, "Qif", alloc(64), 1 << 30, 1.0)
            os._exit(0)
        os.wait()
    """
    run_program(tmp_path, source, bundle=1)
    [path] = tmp_path.glob("*.bundle")
    assert unpack(path)["image"].startswith(b"xxxxx")
