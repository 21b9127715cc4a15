"""The rules for cuDNN's classic API, over the real library's descriptors and a NULL handle."""

import textwrap

import pytest

from support.programs import run_python
from support.rules import assert_breaks, assert_keeps

FAMILY = "cudnn-classic"
REAL = ["libcudnn.so.9"]

PRELUDE = """
from support.cudnn import *
start()
X, W, Y, CHANNELS = [2, 4, 8, 8], [6, 4, 3, 3], [2, 6, 6, 6], [1, 4, 1, 1]
EPSILON = c_double(1e-5)

def data(dims, short=0, **options):
    "A descriptor and its buffer."
    return tensor(dims, **options), alloc(4 * math.prod(dims) - short)

def filters(dims, short=0, **options):
    return weights(dims, **options), alloc(4 * math.prod(dims) - short)

def forward(x=None, w=None, y=None, conv=None, algorithm=0, workspace=(0, 0), handle=0):
    x, w, y, conv = x or data(X), w or filters(W), y or data(Y), conv or convolution([0, 0])
    dnn("ConvolutionForward", handle, ONE, *x, *w, conv, algorithm, *workspace, ZERO, *y)

def fused(bias):
    conv, y = convolution([0, 0]), data(Y)
    arguments = *data(X), *filters(W), conv, 0, 0, 0, ZERO, *y, *bias, create("Activation"), *y
    dnn("ConvolutionBiasActivationForward", 0, ONE, *arguments)

def pool(y):
    dnn("PoolingForward", 0, pooling([3, 3], [0, 0], [2, 2]), ONE, *data(X), ZERO, *data(y))

def unpool(mode, x):
    window, y = create("Pooling"), data([2, 4, 4, 8])
    must("SetPooling2dDescriptor", window, mode, 0, 2, 1, 0, 0, 2, 1)
    dnn("PoolingBackward", 0, window, ONE, *y, *y, *x, ZERO, *data(X))

def deactivate(mode, x, y):
    activation = create("Activation")
    must("SetActivationDescriptor", activation, mode, 0, c_double(0))
    dnn("ActivationBackward", 0, activation, 0, *y, *data(X), *x, ZERO, *data(X))

def unnormalize_locally(x, y):
    # cuDNN follows this call's handle first, and takes a blank one.
    handle = ctypes.create_string_buffer(1 << 16)
    dnn("LRNCrossChannelBackward", handle, create("LRN"), 0, ONE, *y, *data(X), *x, ZERO, *data(X))

def normalize(statistics, variance=16):
    arguments = *data(X), *data(X), statistics, alloc(16), alloc(16), alloc(16), alloc(variance)
    # Without alpha cuDNN refuses the call before it follows the NULL handle.
    dnn("BatchNormalizationForwardInference", 0, 1, 0, ZERO, *arguments, EPSILON)

def normalize_activations(dims):
    arguments = *data(X), *data(X), *data(dims), *[alloc(1024)] * 3
    dnn("BatchNormalizationForwardInference", 0, 0, 0, ZERO, *arguments, EPSILON)

def derived(mode):
    statistics = create("Tensor")
    must("DeriveBNTensorDescriptor", statistics, tensor(X, data_type=C.DATA_HALF), mode)
    return statistics

def operate(operation, b):
    descriptor = create("OpTensor")
    must("SetOpTensorDescriptor", descriptor, operation, C.DATA_FLOAT, 0)
    dnn("OpTensor", 0, descriptor, ONE, *data(X), ONE, *b, ZERO, *data(X))

def ask_workspace(algorithm):
    problem = tensor(X), weights(W), convolution([0, 0]), tensor(Y)
    must("GetConvolutionForwardWorkspaceSize", 0, *problem, algorithm, byref(c_size_t()))
"""


@pytest.fixture
def run(tmp_path):
    def run_with_prelude(source, real=REAL):
        result = run_python(tmp_path, PRELUDE + textwrap.dedent(source), real=real, trace_at_exit=1)
        assert result.returncode == 0, result.explain("the program failed")
        return result

    return run_with_prelude


def test_correct_calls_are_left_alone(run):
    result = run("""
        forward()
        forward(w=filters([6, 2, 3, 3]), conv=convolution([0, 0], groups=2))
        forward(x=data(X, strides=[1, 1, 1, 1]), workspace=(alloc(64), 64))
        forward(x=data(X, data_type=C.DATA_UINT8), w=filters(W, data_type=C.DATA_INT8))
        fused(data([1, 6, 1, 1]))
        pool([2, 4, 3, 3])
        pool([2, 4, 4, 4])
        unpool(C.POOLING_MAX, data(X))
        unpool(C.POOLING_AVERAGE_COUNT_INCLUDE_PADDING, (create("Tensor"), alloc(1)))
        deactivate(C.ACTIVATION_RELU, data(X), (create("Tensor"), 0))
        deactivate(C.ACTIVATION_TANH, (tensor(X), alloc(1)), data(X))
        unnormalize_locally(data(X), data(CHANNELS, short=1))
        normalize(derived(C.BATCHNORM_SPATIAL))
        normalize_activations([1, 4, 8, 8])
        normalize_activations([1, 256, 1, 1])
        operate(C.OP_TENSOR_ADD, data(CHANNELS))
        operate(C.OP_TENSOR_SQRT, data(Y, short=9))
        dnn("ReduceTensor", 0, 0, 0, 0, 0, 0, ONE, *data(X), ZERO, *data(CHANNELS))
        dnn("TransformTensor", 0, ONE, *data(X), ZERO, *data(X, data_type=C.DATA_HALF))
        dnn("ScaleTensor", 0, tensor([1, 1, 2, 3], [1, 1, 3, 2]), alloc(32), ONE)
        dnn("ScaleTensor", 0, tensor(X, [64, 64, 8, 1], C.DATA_INT8x4), alloc(512), ONE)
        dnn("ConvolutionBackwardBias", 0, ONE, *data(X), ZERO, *data(CHANNELS))
        dnn("DropoutForward", 0, 0, *data(X), *data([1, 1, 1, 512]), 0, 0)

        doubtful = create("Tensor")
        assert dnn("SetTensor4dDescriptor", doubtful, 0, 0, -1, 1, 1, 1)
        forward(x=(doubtful, alloc(1)))
    """)
    for rule in (
        "conv-output-shape",
        "cudnn-unset",
        "cudnn-shape-mismatch",
        "cudnn-type-mismatch",
        "cudnn-output-overlap",
        "pooling-output-shape",
    ):
        assert_keeps(result, rule, FAMILY)


def test_descriptors_that_cudnn_folded_are_set(run):
    result = run("""
        forward()
        w, dy, conv, dx = folded = [*map(create, ("Filter", "Tensor", "Convolution", "Tensor"))]
        problem = weights(W), tensor([2, 6, 3, 3]), convolution([0, 0], [2, 2]), tensor(X)
        transforms = [create("TensorTransform") for _ in range(4)]
        must("GetFoldedConvBackwardDataDescriptors", 0, *problem, 0, *folded, *transforms)
        big = alloc(1 << 16)
        dnn("ConvolutionBackwardData", 0, ONE, w, big, dy, big, conv, 0, 0, 0, ZERO, dx, big)
    """)
    assert_keeps(result, "cudnn-unset", FAMILY)


def test_a_transposed_convolution_without_its_padding(run):
    result = run("""
        w, dy, dx = filters([8, 1, 3, 3, 3]), data([8, 8, 32, 32, 32]), data([8, 1, 64, 64, 64])
        for padding in 1, 0:
            conv = convolution([padding] * 3, [2] * 3)
            dnn("ConvolutionBackwardData", 0, ONE, *w, *dy, conv, 0, 0, 0, ZERO, *dx)
    """)
    finding = assert_breaks(result, "conv-output-shape")
    assert finding["count"] == 1
    assert finding["message"] == (
        "dy is 32x32x32, but dx 64x64x64 with filter 3, stride 2 and padding 0 gives 31x31x31; "
        "padding 1 would fit"
    )


@pytest.mark.parametrize(
    ("source", "rule", "message"),
    [
        (
            "c = create('Convolution')\n"
            "must('SetConvolution2dDescriptor', c, 0, 1, 1, 2, 3, 1, 1, 0)\n"
            "dnn('ConvolutionBackwardFilter', 0, ONE, *data(X), *data(Y), c, 0, 0, 0, ZERO,"
            " *filters(W))",
            "conv-output-shape",
            "stride 1x2, dilation 3x1 and padding 0x1 gives 2x4; padding 2x3 would fit",
        ),
        ("forward(y=data([2, 6, 7, 6]))", "conv-output-shape", "check the stride or resize y"),
        ("forward(conv=convolution([0, 0], groups=2))", "conv-channels", "the group count is 2"),
        ("forward(y=data([3, 6, 6, 6]))", "conv-channels", "y has a batch of 3, but x has 2"),
        ("forward(conv=convolution([0, 0, 0]))", "conv-rank", "a 3-D convolution needs 5"),
        (
            "forward(w=filters(W, data_type=C.DATA_HALF))",
            "cudnn-type-mismatch",
            "w is CUDNN_DATA_HALF, but x is CUDNN_DATA_FLOAT",
        ),
        ("forward(y=data(Y, strides=[216, 36, 5, 1]))", "cudnn-output-overlap", "216, 36, 5, 1"),
        ("forward(conv=create('Convolution'))", "cudnn-unset", "convDesc"),
        ("forward(w=(create('Filter'), 0))", "cudnn-unset", "wDesc"),
        ("forward(x=(tensor(X), alloc(4096) + 1))", "cudnn-misaligned", "needs 4 bytes"),
        ("forward(w=filters(W, short=1))", "mem-overrun", "needs 864 bytes for 6x4x3x3"),
        (
            "dnn('TransformTensorEx', 0, 0, ONE, *data(X), ZERO, *data(Y, short=4))",
            "mem-overrun",
            "needs 1728 bytes for 2x6x6x6",
        ),
        (
            "mode = create('Activation'); must('DestroyActivationDescriptor', mode)\n"
            "dnn('ActivationForward', 0, mode, 0, *data(X), ZERO, *data(X))",
            "cudnn-destroyed",
            "activationDesc",
        ),
        ("forward(workspace=(alloc(64), 65))", "mem-overrun", "given as workSpaceSizeInBytes"),
        (
            "x = create('Tensor'); must('SetTensor4dDescriptor', x, C.TENSOR_NHWC, 0, *X)\n"
            "forward(x=(x, alloc(2047)))",
            "mem-overrun",
            "2048 bytes for 2x4x8x8 CUDNN_DATA_FLOAT with strides 256, 1, 32, 4",
        ),
        (
            "x = create('Tensor'); must('SetTensor4dDescriptorEx', x, 0, *X, 512, 64, 8, 1)\n"
            "forward(x=(x, alloc(2048)))",
            "mem-overrun",
            "needs 3072 bytes",
        ),
        ("fused(data(CHANNELS))", "cudnn-shape-mismatch", "bias is 1x4x1x1, but y is 2x6x6x6"),
        ("pool([2, 3, 3, 3])", "cudnn-shape-mismatch", "pooling keeps"),
        (
            "pool([2, 4, 5, 3])",
            "pooling-output-shape",
            "window 3, stride 2 and padding 0 gives 3x3",
        ),
        ("unpool(C.POOLING_MAX, data(X, short=1))", "mem-overrun", "x ("),
        ("deactivate(C.ACTIVATION_RELU, data(X, short=1), data(X))", "mem-overrun", "x ("),
        ("deactivate(C.ACTIVATION_TANH, data(X), data(X, short=1))", "mem-overrun", "y ("),
        ("unnormalize_locally(data(X, short=1), data(X))", "mem-overrun", "x ("),
        ("normalize(tensor([1, 1, 1, 4]))", "cudnn-shape-mismatch", "the same channels"),
        ("normalize(derived(C.BATCHNORM_SPATIAL), 8)", "mem-overrun", "estimatedVariance"),
        ("normalize(derived(C.BATCHNORM_PER_ACTIVATION))", "mem-overrun", "1024 bytes for 1x4x8x8"),
        ("normalize_activations(CHANNELS)", "cudnn-shape-mismatch", "per-activation mode needs"),
        ("operate(C.OP_TENSOR_MUL, data([1, 2, 1, 1]))", "cudnn-shape-mismatch", "the same, or 1"),
        (
            "dnn('SoftmaxForward', 0, 0, 0, ONE, *data(X), ZERO, *data(Y))",
            "cudnn-shape-mismatch",
            "y is 2x6x6x6, but x is 2x4x8x8",
        ),
        (
            "dnn('ActivationBackward', 0, 0, ONE, *data(X), *data(Y), *data(X), ZERO, *data(X))",
            "cudnn-shape-mismatch",
            "dy is 2x6x6x6",
        ),
    ],
)
def test_a_bad_call(run, source, rule, message):
    assert_breaks(run(source), rule, message)


def test_destroyed_descriptors_and_handles(run):
    result = run(
        """
        arguments = dict(w=(0, 0), y=data(Y), conv=convolution([0, 0]), handle=create())
        x = data(X)
        must("Destroy", arguments["handle"])
        must("DestroyTensorDescriptor", x[0])
        forward(x=x, **arguments)
        """,
        real=[],
    )
    assert_breaks(result, "cudnn-destroyed", "xDesc")
    assert_breaks(result, "cudnn-destroyed", "handle")


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("h = create(); must('Destroy', h); dnn('SetStream', h, 0)", "handle"),
        (
            "x = tensor(X); must('DestroyTensorDescriptor', x)\n"
            "dnn('SetTensor4dDescriptor', x, 0, 0, *X)",
            "tensorDesc",
        ),
    ],
)
def test_setting_what_was_destroyed(tmp_path, source, name):
    # The setter itself would write to freed memory.
    result = run_python(tmp_path, PRELUDE + source, on_finding="abort")
    assert_breaks(result, "cudnn-destroyed", name)


@pytest.mark.parametrize(
    ("workspace", "message"),
    [("alloc(1999), 1999", "is 1999, but cuDNN asked for 2000"), ("0, 2000", "workSpace is NULL")],
)
def test_less_workspace_than_cudnn_asked_for(run, workspace, message):
    result = run(f"ask_workspace(2); forward(algorithm=2, workspace=({workspace}))", real=[])
    assert_breaks(result, "cudnn-workspace", message)


def test_less_workspace_is_no_error_where_cudnn_gets_by(run):
    source = """
        ask_workspace(1)
        forward(algorithm=1, workspace=(alloc(1000), 1000))
        forward(algorithm=1, workspace=(alloc(10), 10), handle=create())
    """
    assert_keeps(run(source, real=[]), "cudnn-workspace", FAMILY)


def test_a_workspace_size_binds_only_the_call_that_it_was_asked_for(run):
    result = run(
        """
        ask_workspace(2)
        forward(algorithm=2, workspace=(alloc(2000), 2000))
        forward(algorithm=1)
        forward(algorithm=2, conv=convolution([1, 1]), y=data([2, 6, 8, 8]))
        must("GetConvolutionForwardAlgorithm_v7", 0, 0, 0, 0, 0, 1, byref(c_int()), 0)
        forward(algorithm=2)
        """,
        real=[],
    )
    assert_keeps(result, "cudnn-workspace", FAMILY)
