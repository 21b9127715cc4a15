"""Text generation with transformers, from small models with random weights."""

import functools

import torch
import transformers
from outside import parse_options, run_cases
from outside_torch import to_array
from reproducible import make_deterministic

TOKENS = {"vocab_size": 512, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
SIZES = {"hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
MODELS = {
    "llama": (torch.bfloat16, {"intermediate_size": 256, "num_key_value_heads": 1}),
    "gpt2": (torch.float32, {}),
}
STRATEGIES = {
    "greedy": {},
    "sampling": {"do_sample": True, "top_k": 50, "top_p": 0.9},
    "beams": {"num_beams": 3},
    "static cache": {"cache_implementation": "static", "disable_compile": True},
}


def generate(name, strategy):
    make_deterministic()
    torch.use_deterministic_algorithms(True, warn_only=True)  # sampling needs a running sum
    dtype, sizes = MODELS[name]
    config = transformers.AutoConfig.for_model(name, **TOKENS, **SIZES, **sizes)
    model = transformers.AutoModelForCausalLM.from_config(config).to(options.device, dtype).eval()
    prompts = torch.randint(3, 512, (2, 9), device=options.device)
    prompts[0, :4] = TOKENS["pad_token_id"]
    output = model.generate(
        prompts,
        attention_mask=(prompts != TOKENS["pad_token_id"]).long(),
        min_new_tokens=8,
        max_new_tokens=8,
        return_dict_in_generate=True,
        output_logits=True,
        **STRATEGIES[strategy],
    )
    yield from map(to_array, [output.sequences, *output.logits])


options = parse_options()
cases = {
    f"{name} {strategy}": functools.partial(generate, name, strategy)
    for name in MODELS
    for strategy in STRATEGIES
}
run_cases(options, cases)
