"""Who wrote a value, in a made-up process. The kernels have the shapes of PyTorch's."""

import math
import random
import struct

import pytest

from support.explain import Process, buffer, explain, facts, find_writer, launch

SEGMENT, HOST = 0x7F00_0000_0000, 0x5500_0000_0000
NATIVE = "void at::native::"
FORMATS = {"bool": "?", "int32": "i", "int64": "q", "float16": "e", "float32": "f"}
TYPES = {
    "bool": "bool",
    "int32": "int",
    "int64": "long",
    "float16": "c10::Half",
    "float32": "float",
}
SCALAR_TYPES = {"int32": 3, "int64": 4, "float16": 5, "float32": 6}


def stack(line):
    return [{"file": "/job/train.py", "line": line, "function": "step"}]


class Tensor:
    def __init__(self, block, element, values):
        self.block, self.element, self.count = block, element, len(values)
        self.size = struct.calcsize(FORMATS[element])
        self.address = int(block["base"], 16)

    def at(self, index):
        return self.address + index * self.size


class Job:
    """Notes work as the library would. Memory is only ever as it is at the fault."""

    def __init__(self):
        self.seq, self.top, self.uses, self.blocks, self.stacks = 1, SEGMENT, [], [], []
        self.memory = bytearray(b"\xff" * (1 << 17))  # NaN in every floating type
        self.pool = None  # whose blocks are not told
        self.limits = {"pruned_until": 0, "forgotten_until": 0}

    def tensor(self, line, element, values, over=None):
        content = struct.pack(f"{len(values)}{FORMATS[element]}", *values)
        base, size = over.address if over else self.top, -(-len(content) // 512) * 512
        self.top = max(self.top, base + size)
        self.memory[base - SEGMENT : base - SEGMENT + len(content)] = content
        if over:
            over.block["freed"] = {"seq": self.seq}
        block = {"base": hex(base), "size": size, "seq": self.seq, "python_stack": stack(line)}
        self.blocks.append(block)
        return Tensor(block, element, values)

    def work(self, line, buffers, api="cuLaunchKernel", **members):
        self.seq += 2
        self.stacks.append(stack(line))
        use = {"seq": self.seq - 1, "api": api, "inside": [], "finished": True}
        use |= {"python_stack_ref": len(self.stacks) - 1, "buffers": buffers}
        self.uses.insert(0, use | members)
        return self.uses[0]

    def kernel(self, line, name, params, *pointers, **members):
        """A pointer is (argument, offset in it, address)."""
        buffers = [
            {"argument": argument, "field_offset": hex(offset), "address": hex(address)}
            for argument, offset, address in pointers
        ]
        kernel = {"name": name, "params": params, "blocks": members.pop("blocks", 1)}
        return self.work(line, buffers, kernel=kernel, **members)

    def plain(self, line, name, *tensors, types=None, numbers=(), **members):
        params = [{"size": 8} | ({"type": types[i]} if types else {}) for i in range(len(tensors))]
        params += [{"size": 4, "value": number} for number in numbers]
        pointers = [(i, 0, tensor.address) for i, tensor in enumerate(tensors)]
        return self.kernel(line, name, params, *pointers, **members)

    def copy(self, line, to, source=None, first=0, count=None, **members):
        size = (count or to.count) * to.size
        ends = {"destination": to.at(first), "source": source.address if source else HOST}
        buffers = [{"end": end, "address": hex(at), "bytes": size} for end, at in ends.items()]
        return self.work(line, buffers, "cuMemcpyAsync", **members)

    def elementwise(self, line, functor, *tensors, state=None, kind="vectorized", rest=()):
        params = [{"size": 4, "value": tensors[0].count}, state or {"size": 1, "value": 0}]
        params += [{"size": 8 * len(tensors)}, *rest]
        pointers = [(2, 8 * i, tensor.address) for i, tensor in enumerate(tensors)]
        name = f"{NATIVE}{kind}_elementwise_kernel<4, at::native::{functor}>(int)"
        return self.kernel(line, name, params, *pointers)

    def fill(self, line, to, value):
        bits = int.from_bytes(struct.pack(FORMATS[to.element], value), "little", signed=True)
        state = {"size": to.size, "value": bits}
        self.elementwise(line, f"FillFunctor<{TYPES[to.element]}>", to, state=state)

    def cast(self, line, to, source):
        rest = [{"size": 1}] * 2 + [
            {"size": 8, "value": SCALAR_TYPES[t.element]} for t in (source, to)
        ]
        functor = "direct_copy_kernel_cuda(at::TensorIteratorBase&), memory::LoadWithCast<1>"
        self.elementwise(line, functor, to, source, kind="unrolled", rest=rest)

    def strided(self, line, count, to, source, stale=None):
        functor = f"direct_copy_kernel_cuda()::{{lambda({TYPES[to.element]})#1}}"
        name = f"{NATIVE}elementwise_kernel<128, 2, gpu_kernel_impl_nocast<{functor}> >(int)"
        pointers = ([(1, 376, stale.address)] if stale else []) + [
            (1, 504, to.address),
            (1, 512, source.address),
        ]
        self.kernel(line, name, [{"size": 4, "value": count}, {"size": 536}], *pointers)

    def reduce(self, line, to, source):
        name = (
            f"{NATIVE}reduce_kernel<512, 1, at::native::ReduceOp<{TYPES[source.element]}, F> >(R)"
        )
        self.kernel(line, name, [{"size": 1048}], (0, 984, source.address), (0, 992, to.address))

    def product(self, line, to, a, b):
        operands = zip("ABC", (a, b, to), strict=True)
        buffers = [{"operand": name, "address": hex(tensor.address)} for name, tensor in operands]
        self.work(line, buffers, inside=["cublasGemmEx"], kernel={"name": "nvjet", "params": []})

    def fault(self, *tensors, **members):
        self.guilty = self.plain(99, "guilty", *tensors, finished=False, stream="0x1", **members)
        self.guilty["python_stack"] = stack(99)

    def place(self, question):
        address = int(question["address"], 16)
        if self.pool and address >= int(self.pool["base"], 16):
            return {"memory": "device", "allocation": self.pool}
        blocks = [
            block
            for block in self.blocks
            if 0 <= address - int(block["base"], 16) < block["size"]
            and block["seq"] < question["seq"]
        ]
        return {"memory": "device", "block": blocks[-1]} if blocks else {"memory": "host"}

    def process(self):
        frames = [frames[0] for frames in self.stacks]
        tables = {"frames": frames, "stacks": [[i] for i in range(len(frames))]}
        answers = {
            "memory": self.place,
            "uses": lambda _: {"uses": self.uses} | tables | self.limits,
        }
        return Process({SEGMENT: bytes(self.memory)}, answers)

    def writer(self, tensor, index=0, element=None, **settings):
        element = element or tensor.element
        return find_writer(self.guilty, self.process(), tensor.at(index), element, **settings)


@pytest.fixture
def job():
    return Job()


def rows(diagnosis):
    return [
        (row["label"], row["text"].replace("train.py:", "").removesuffix(" in step"))
        for row in diagnosis.rows
    ]


def test_padding_is_named_and_not_the_readers_after_it(job):
    drawn = job.tensor(1, "int64", [3] * 100)
    job.copy(1, drawn)
    mask = job.tensor(2, "int64", [3] * 100 + [255] * 28)
    job.fill(2, mask, 255), job.strided(2, 100, mask, drawn)
    image = job.tensor(3, "int64", [0] * 100, over=drawn)
    job.strided(3, 100, image, image, stale=mask)
    job.plain(
        4, f"{NATIVE}nll_loss2d_forward_kernel<float>()", image, mask, types=["float*", "long*"]
    )
    job.fault(mask)
    assert rows(job.writer(mask, 120)) == [("written by", "a fill at 2")]


def test_kernel_without_types_is_only_said_to_have_been_passed_it(job):
    ids = job.tensor(1, "int64", [7, 900])
    job.copy(1, ids), job.plain(2, "shuffle", ids), job.fault(ids)
    assert rows(job.writer(ids, 1)) == [
        ("passed to", "shuffle at 2"),
        ("before that", "written by a copy from the host at 1"),
    ]


def test_earlier_runs_of_the_guilty_kernel_only_cast_doubt(job):
    ids = job.tensor(1, "int64", [7, 900])
    job.copy(1, ids), job.plain(99, "guilty", ids), job.fault(ids)
    assert rows(job.writer(ids, 1)) == [("written by", "probably a copy from the host at 1")]


@pytest.mark.parametrize(
    ("name", "line", "types", "row"),
    [
        ("make", 1, None, ("written by", "make at 1")),
        ("make", 2, None, ("passed to", "make at 2")),
        ("triton_poi_fused_add_0", 2, None, ("written by", "triton_poi_fused_add_0 at 2")),
        ("make", 2, ["long*", "long const*"], ("written by", "probably make at 2")),
        ("make", 2, ["long*", "long*"], ("passed to", "make at 2")),
        (
            "make",
            2,
            ["long const*", "long*"],
            ("written by", "nothing that was seen, since it was allocated at 1"),
        ),
    ],
)
def test_first_use_of_a_block(job, name, line, types, row):
    ids, other = job.tensor(1, "int64", [900] * 8), job.tensor(1, "int64", [1] * 8)
    job.plain(line, name, ids, other, types=types), job.fault(ids)
    assert rows(job.writer(ids, 3)) == [row]


def test_writes_to_an_earlier_tensor_in_that_place_do_not_count(job):
    old = job.tensor(1, "int64", [900])
    job.copy(1, old)
    ids = job.tensor(2, "int64", [900], over=old)
    job.fault(ids)
    assert job.writer(ids).trace["writer"]["finding"] == "unwritten"


@pytest.mark.parametrize("loss", ["forgotten", "pruned", "opaque"])
def test_nobody_is_said_only_if_nothing_is_missing(job, loss):
    ids = job.tensor(1, "int64", [900])
    job.work(2, [], "cuGraphLaunch", **{"opaque": True} if loss == "opaque" else {})
    job.fault(ids)
    ids.block["freed"] = {"seq": job.seq}
    job.limits[f"{loss}_until"] = job.seq + 1
    assert rows(job.writer(ids)) == [
        ("written by", "unknown: some earlier work is no longer on record")
    ]


def test_fill_with_another_value_is_not_blamed(job):
    ids = job.tensor(1, "int32", [0, 900])
    job.fill(1, ids, 0), job.fault(ids)
    assert job.writer(ids, 1)["written by"].startswith("unseen work, such as an overrun")


def test_masked_fill_is_blamed_only_for_its_own_value(job):
    labels, mask = job.tensor(1, "int64", [900, -100]), job.tensor(1, "bool", [0, 1])
    state = {"size": 16, "bytes": struct.pack("qq", -100, 0).hex()}
    job.copy(1, labels)
    job.elementwise(
        2, "masked_fill_kernel()::{lambda(long, bool)#1}", labels, labels, mask, state=state
    )
    job.fault(labels)
    assert rows(job.writer(labels, 0)) == [("written by", "a copy from the host at 1")]
    assert rows(job.writer(labels, 1)) == [("written by", "a fill at 2")]


def test_partial_write_that_was_repeated_may_have_written_it_earlier(job):
    table, mask = job.tensor(1, "int64", [900, 4]), job.tensor(1, "bool", [0, 1])
    state = {"size": 16, "bytes": struct.pack("qq", 4, 0).hex()}
    job.fill(1, table, 0)
    job.elementwise(
        2, "masked_fill_kernel()::{lambda(long, bool)#1}", table, table, mask, state=state
    )
    job.uses[0]["repeated"] = True
    job.fault(table)
    assert rows(job.writer(table)) == [("written by", "a fill at 2")]


def test_strided_write_of_everything_hides_the_fill_before(job):
    ids, source = job.tensor(1, "int64", [-1] * 10), job.tensor(1, "int64", [-1] * 10)
    job.fill(1, ids, -1), job.copy(2, source), job.strided(3, 10, ids, source)
    job.tensor(4, "int64", [0], over=source), job.fault(ids)
    assert rows(job.writer(ids))[0] == ("written by", "a copy at 3")


def test_value_of_another_type_says_so(job):
    scratch = job.tensor(1, "float32", [1e9] * 4)
    job.fill(1, scratch, 1e9), job.fault(scratch)
    assert rows(job.writer(scratch, 2, "int32")) == [
        ("written by", "a fill of float32 values at 1")
    ]


@pytest.mark.parametrize(
    ("stream", "row"),
    [
        ("0x1", ("written by", "a copy from the host at 1")),
        ("0x5", ("passed to", "cuMemcpyAsync at 2")),
    ],
)
def test_unfinished_work_counts_by_its_stream(job, stream, row):
    ids = job.tensor(1, "int64", [900])
    job.copy(1, ids, finished=False, stream="0x1"), job.fault(ids)
    job.copy(2, ids, finished=False, stream=stream)
    assert rows(job.writer(ids))[0] == row


def test_nodes_behind_the_guilty_one_have_not_run(job):
    ids = job.tensor(1, "int64", [900])
    job.copy(1, ids), job.fault(ids), job.copy(2, ids)
    for node, use in enumerate(reversed(job.uses)):
        origin = {key: use[key] for key in ("seq", "api", "python_stack_ref")} | {"kind": "capture"}
        use |= {"seq": 50, "node": node, "origin": origin, "finished": False, "stream": "0x1"}
    job.guilty = {key: value for key, value in job.guilty.items() if key != "node"}
    assert rows(job.writer(ids)) == [("written by", "a copy from the host captured at 1")]


def cast_and_gathered(job):
    narrow = job.tensor(1, "int32", [5, 6, 900, 7])
    job.copy(1, narrow)
    wide = job.tensor(2, "int64", [5, 6, 900, 7])
    job.cast(2, wide, narrow)
    order, ids = job.tensor(3, "int64", [2, 900]), job.tensor(4, "int64", [900, 5])
    job.copy(3, order)
    job.plain(
        4,
        f"{NATIVE}vectorized_gather_kernel<16, long>()",
        ids,
        wide,
        order,
        types=["char*", "char*", "long*"],
    )
    return narrow, ids


def test_value_is_followed_through_a_gather_and_a_cast(job):
    narrow, ids = cast_and_gathered(job)
    job.fault(ids)
    job.tensor(5, "int32", [0], over=narrow)  # by the host, which is ahead
    found = job.writer(ids)
    assert rows(found) == [
        ("written by", "a copy at 4"),
        ("came from", "a copy from the host at 1"),
    ]
    assert found.trace["writer"]["trail"][-1]["address"] == hex(narrow.at(2))
    assert "900" not in str(found.trace)


@pytest.mark.parametrize("change", ["overwritten", "handed out"])
def test_source_that_has_changed_is_not_trusted(job, change):
    narrow, ids = cast_and_gathered(job)
    if change == "overwritten":
        job.copy(5, narrow)
    else:
        job.tensor(5, "int32", [900] * 4, over=narrow)
    job.fault(ids)
    assert rows(job.writer(ids))[1:] == [
        ("came from", "a copy at 2"),
        ("trail ends", "there: its input has since been overwritten or handed out again"),
    ]


def sampled(job, *, weights=(1.0,) * 300, reuses=None, **settings):
    """Rows of 50 half-precision logits, of which row 2 has overflowed, as far as the flag."""
    hidden, head = job.tensor(1, "float16", [1.0] * 24), job.tensor(2, "float16", weights)
    job.fill(1, hidden, 1.0), job.copy(2, head)
    values = [math.inf if i == 107 else 1.0 for i in range(200)]
    logits = job.tensor(3, "float16", values)
    job.product(3, logits, head, hidden)
    wide, scaled = job.tensor(4, "float32", values), job.tensor(4, "float32", values)
    job.cast(4, wide, logits), job.elementwise(4, "BUnaryFunctor<float>", scaled, wide)
    chances = job.tensor(
        5, "float32", [math.nan if i // 50 == 2 else 0.02 for i in range(200)], over=wide
    )
    name, types = f"{NATIVE}cunn_SoftMaxForward<4>()", ["float*", "float const*"]
    job.plain(5, name, chances, scaled, types=types, numbers=[50], blocks=4)
    most = job.tensor(6, "float32", [math.nan], over=hidden if reuses else None)
    job.reduce(6, most, chances)
    flag = job.tensor(6, "bool", [False])
    job.elementwise(6, "compare_scalar_kernel<float>()::{lambda(float)#1}", flag, most)
    job.fault(flag)
    return chances, job.writer(flag, **settings)


def test_flag_leads_to_the_tested_tensor_and_its_nan_to_the_product(job):
    chances, found = sampled(job)
    assert found.trace["tested"] == {
        "address": hex(chances.address),
        "type": "float32",
        "count": 200,
        "row_length": 50,
        "first": 100,
        "offending": 50,
    }
    assert rows(found) == [
        ("written by", "cunn_SoftMaxForward at 5"),
        ("came from", "a matrix product, which made infinity from finite inputs, at 3"),
    ]


def test_trail_holds_no_value_when_they_are_withheld(job):
    _, found = sampled(job, values=False)
    assert rows(found)[1] == ("came from", "a matrix product at 3")
    assert "holds" not in str(found.trace)


def test_product_is_not_blamed_for_an_infinite_weight(job):
    _, found = sampled(job, weights=[1.0] * 299 + [-math.inf])
    assert rows(found)[1:] == [("came from", "a copy from the host at 2")]


def test_product_whose_input_is_gone_is_not_said_to_have_made_it(job):
    _, found = sampled(job, reuses=True)
    assert rows(found)[1] == ("came from", "a matrix product at 3") and found["trail ends"]


@pytest.mark.parametrize(("position", "doubt"), [(0, ""), (3, "probably ")])
def test_nan_is_found_again_beyond_a_result_that_is_gone(job, position, doubt):
    first = job.tensor(1, "float32", [math.nan if i == position else 0 for i in range(4)])
    job.copy(1, first)
    middle = job.tensor(2, "float32", [math.nan] * 4)
    job.elementwise(2, "CUDAFunctor_add<float>", middle, first)
    job.elementwise(3, "CUDAFunctor_add<float>", middle, middle)
    job.fault(middle)
    assert rows(job.writer(middle))[1] == ("came from", f"{doubt}a copy from the host at 1")


@pytest.mark.parametrize("seed", range(20))
def test_last_write_to_that_very_element_is_named(job, seed):
    chance = random.Random(seed)
    ids, other = job.tensor(1, "int64", [900] * 40), job.tensor(1, "int64", [0] * 40)
    index, last = chance.randrange(40), None
    for line in range(2, 12):
        first = chance.randrange(40)
        count = chance.randint(1, 40 - first)
        job.copy(line, ids, first=first, count=count), job.copy(line + 50, other, ids)
        last = line if first <= index < first + count else last
    job.fault(ids)
    expected = (
        f"a copy from the host at {last}"
        if last
        else "nothing that was seen, since it was allocated at 1"
    )
    assert rows(job.writer(ids, index)) == [("written by", expected)]


def test_line_in_an_installed_package_is_given(job):
    ids = job.tensor(1, "int64", [900])
    job.copy(1, ids), job.fault(ids)
    job.stacks[0][0] |= {"file": "/venv/site-packages/trainers/feed.py", "line": 27}
    assert rows(job.writer(ids)) == [("written by", "a copy from the host at trainers/feed.py:27")]


@pytest.mark.parametrize("gaps", [0, 4])
def test_view_is_found_behind_the_copy_that_was_tested(job, gaps):
    view = job.tensor(1, "float32", [0.5, 0.5, math.nan, 0.5] + [0.5] * gaps)
    job.copy(1, view)
    dense = job.tensor(99, "float32", [0] * 4)
    job.strided(99, 4, dense, view)
    most = job.tensor(99, "float32", [math.nan])
    job.reduce(99, most, dense)
    flag = job.tensor(99, "bool", [False], over=dense)
    job.elementwise(99, "compare_scalar_kernel<float>()::{lambda(float)#1}", flag, most)
    job.fault(flag)
    tested = job.writer(flag).trace["tested"]
    assert (tested["address"], tested["first"]) == (hex(view.address), 2)
    assert tested["count"] == (0 if gaps else 4)


def test_static_input_in_a_graphs_pool_is_followed_through_the_list_copy(job):
    ids, labels = job.tensor(1, "int64", [1, 2, 10]), job.tensor(2, "int64", [3, 4, 10])
    job.copy(1, ids), job.copy(2, labels)
    static = [job.tensor(3, "int64", [1, 2, 10]), job.tensor(3, "int64", [3, 4, 10])]
    job.pool = job.blocks[2] | {"size": 1024, "native_stack": [{"module": "/libc10_cuda.so"}]}
    arguments = "at::native::TensorListMetadata<2>, UnaryOpFunctor<long, 2, 1, 1>, Copy<long, long>"
    name = f"{NATIVE}multi_tensor_apply_kernel<{arguments}>"
    slots = zip((0, 8, 512, 520), (ids, labels, *static), strict=True)
    job.kernel(3, name, [{"size": 3144}], *((0, at, tensor.address) for at, tensor in slots))
    job.plain(4, "triton_per_fused_embedding_0", static[0]), job.fault(static[1])
    assert rows(job.writer(static[1], 2)) == [
        ("written by", "a copy at 3"),
        ("came from", "a copy from the host at 2"),
    ]


def test_view_of_unknown_extent_gives_only_the_value_that_failed(job):
    whole = job.tensor(1, "float32", [-77.0, 0.5, -77.0, 0.5, -77.0, -math.inf])
    job.copy(1, whole)
    view = Tensor(whole.block, "float32", [0] * 5)
    view.address = whole.at(1)
    dense = job.tensor(99, "float32", [0] * 3)
    job.strided(99, 3, dense, view)
    least = job.tensor(99, "float32", [-math.inf])
    job.reduce(99, least, dense)
    flag = job.tensor(99, "bool", [False], over=dense)
    job.elementwise(99, "compare_scalar_kernel<float>()::{lambda(float)#1}", flag, least)
    job.fault(flag)
    tested = job.writer(flag).trace["tested"]
    assert (tested["address"], tested["first"], tested["count"]) == (hex(view.address), 4, 0)


@pytest.mark.parametrize(
    ("operator", "limit", "extreme", "first"),
    [(3, 58, 60, 1), (0, -58, -59, 2), (3, 61, 60, None), (0, 5, -59, None)],
    ids=["too large", "too small", "passed", "no bound"],
)
def test_flag_leads_to_the_index_that_was_compared(job, operator, limit, extreme, first):
    indices = job.tensor(1, "int64", [3, 60, -59, 7])
    job.copy(1, indices)
    summary = job.tensor(99, "int64", [extreme])
    job.reduce(99, summary, indices)
    flag = job.tensor(99, "bool", [False])
    state = {"size": 24, "bytes": struct.pack("iqq", operator, limit, 0).hex()}
    job.elementwise(
        99, "compare_scalar_kernel<long>()::{lambda(long)#1}", flag, summary, state=state
    )
    job.fault(flag)
    assert job.writer(flag).trace.get("tested", {}).get("first") == first


@pytest.mark.parametrize("in_place", [True, False])
def test_counter_is_told_from_a_fresh_sum(job, in_place):
    old = job.tensor(1, "int64", [48])
    job.copy(1, old)
    new = old if in_place else job.tensor(2, "int64", [49])
    job.elementwise(2, "CUDAFunctorOnSelf_add<long>", new, old)
    job.fault(new)
    assert job.writer(new).trace["writer"].get("in_place", False) == in_place


@pytest.mark.parametrize("is_uploaded", [True, False])
def test_an_uploaded_pointer_to_nowhere_is_likely_the_hosts(job, is_uploaded):
    struct_on_gpu = job.tensor(1, "int64", [HOST + 16, 256])
    if is_uploaded:
        job.copy(2, struct_on_gpu)
    else:
        job.plain(2, "link", struct_on_gpu, types=["long*"])
    call = launch("project", buffer(0, struct_on_gpu.address, 16), seq=job.seq + 1)
    found = explain(facts(call, access={"page": hex(HOST), "kind": "read"}), job.process())
    assert "points there" in found["bad value"]
    assert ("pointer to host memory" in "".join(found.all("likely"))) == is_uploaded


def test_the_softmax_of_a_masked_row_is_recognised(job):
    scores = job.tensor(1, "float32", [-math.inf] * 8)
    job.fill(2, scores, -math.inf)
    chances = job.tensor(3, "float32", [math.nan] * 8)
    job.plain(3, NATIVE + "cunn_SoftMaxForward", chances, scores, types=["float*", "float const*"])
    params = [{"index": i, "size": 8, "value": n} for i, n in enumerate([chances.address, 1, 8])]
    name = f"{NATIVE}renormRowsL1<float>(float*, long, long)"
    call = launch(name, buffer(0, chances.address, 32), params=params, seq=job.seq + 1)
    found = explain(facts(call, code=710, assertion={"text": "!(val < zero)"}), job.process())
    assert found["came from"].startswith("a fill with infinity at train.py:2")
    assert "its whole row is masked" in found["likely"]
