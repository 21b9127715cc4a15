// A tiny autograd engine with PyTorch's symbols and node layouts, driven from Python by ctypes.
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <thread>

namespace at
{
namespace sequence_number
{
uint64_t get_and_increment()
{
    static thread_local uint64_t next = FIRST_SEQUENCE;
    return next++;
}
} // namespace sequence_number

struct RecordFunction {
    static uint64_t currentThreadId();
};

uint64_t RecordFunction::currentThreadId()
{
    static uint64_t count;
    static thread_local uint64_t id = ++count;
    return id;
}
} // namespace at

namespace torch::distributed::autograd
{
struct DistEngine {
    static DistEngine &getInstance();
};

DistEngine &DistEngine::getInstance()
{
    static DistEngine engine;
    return engine;
}
} // namespace torch::distributed::autograd

namespace torch::autograd
{
struct GraphTask {
};
struct InputBuffer {
};
struct ReadyQueue {
};

// What a node does in backward. A result other than 0 is thrown.
using Work = int (*)(void *);

#ifdef INTRUSIVE
struct Counted {
    virtual ~Counted() = default;
    uint64_t references = 1;
};
#endif

struct Node :
#ifdef INTRUSIVE
    Counted
#else
    std::enable_shared_from_this<Node>
#endif
{
    explicit Node(uint64_t number = at::sequence_number::get_and_increment()) : sequence(number)
    {
    }
    virtual ~Node() = default;
    virtual int apply(Work work, void *argument)
    {
        return work(argument);
    }

    uint64_t sequence;
    uint64_t depth = 1;
    bool has_parent = true;
    uint64_t thread = at::RecordFunction::currentThreadId();
};

namespace generated
{
struct MmBackward0 : Node {
    int apply(Work work, void *argument) override
    {
        return work(argument);
    }
};
} // namespace generated

struct PyNode : Node {
};

struct AccumulateGrad : Node {
    AccumulateGrad() : Node(UINT64_MAX)
    {
    }
};

struct Engine {
    void compute_dependencies(Node *root, GraphTask &task, uint64_t least);
    void evaluate_function(std::shared_ptr<GraphTask> &task, Node *node, InputBuffer &inputs,
                           const std::shared_ptr<ReadyQueue> &queue);
    Work work;
    void *argument;
};

void Engine::compute_dependencies(Node *, GraphTask &, uint64_t)
{
}

void Engine::evaluate_function(std::shared_ptr<GraphTask> &, Node *node, InputBuffer &,
                               const std::shared_ptr<ReadyQueue> &)
{
    if (node->apply(work, argument))
        throw std::runtime_error("the node failed");
}
} // namespace torch::autograd

using namespace torch::autograd;

template <typename Kind> static Node *make_node()
{
    return (new std::shared_ptr<Node>(std::make_shared<Kind>()))->get();
}

extern "C" {
Node *matmul()
{
    return make_node<generated::MmBackward0>();
}

Node *python_function()
{
    return make_node<PyNode>();
}

Node *leaf()
{
    return make_node<AccumulateGrad>();
}

uint64_t sequence_of(const Node *node)
{
    return node->sequence;
}

// Work that makes a node, as with create_graph.
int differentiate(void *made)
{
    *static_cast<Node **>(made) = matmul();
    return 0;
}

void use_distributed_engine()
{
    torch::distributed::autograd::DistEngine::getInstance();
}

// Runs one node, on a thread without Python frames or on the caller's. Returns whether it threw.
int run_backward(Node *node, Work work, void *argument, int on_own_thread)
{
    Engine engine{work, argument};
    auto task = std::make_shared<GraphTask>();
    int threw = 0;
    auto step = [&] {
        InputBuffer inputs;
        try {
            engine.evaluate_function(task, node, inputs, nullptr);
        } catch (const std::runtime_error &) {
            threw = 1;
        }
    };

    engine.compute_dependencies(node, *task, 0);
    if (on_own_thread)
        std::thread(step).join();
    else
        step();
    return threw;
}
}
