"""Weights and tokenisers from a hub or a folder, on the best device and in the precision that it is fast at."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache

from otherhand.records.calls import Model
from otherhand.records.errors import InputError

_SHARPENED = 16
_SLICE = 2**19
"""Weights widened at a time: few enough to stay in the processor's cache."""


@contextmanager
def _explained(model: Model) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, ImportError, torch.OutOfMemoryError) as error:
        reason = str(error).strip().partition("\n")[0][:200]
        remedy = (
            "After local/, name a causal language model on Hugging Face or its folder; a first use needs a network."
        )
        raise InputError(model.id, f"the model cannot be loaded ({reason})", remedy) from None


def configuration(model: Model) -> Any:
    """A study may come from a stranger, so code that comes with a model is never run."""
    with _explained(model):
        config = transformers.AutoConfig.from_pretrained(model.name, trust_remote_code=False)
        if type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
            raise ValueError(f"a {config.model_type} model does not continue text")
    return config


def load(model: Model) -> tuple[Any, Any]:
    """The tokeniser and the network."""
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    native = has_bf16(device)
    with _explained(model):
        tokeniser = transformers.AutoTokenizer.from_pretrained(model.name, trust_remote_code=False)
        # Its bar would tear through the run's own, at every change of model. Downloads keep theirs.
        hook = transformers.utils.logging.set_tqdm_hook(lambda bar, args, kw: bar(*args, **kw | {"disable": True}))
        try:
            module = transformers.AutoModelForCausalLM.from_pretrained(
                model.name, dtype=torch.bfloat16 if native else "auto", trust_remote_code=False
            )
        finally:
            transformers.utils.logging.set_tqdm_hook(hook)
        module = module.to(device).eval()
    if native:
        module.get_output_embeddings().register_forward_hook(_sharpened)
    else:
        _compute_in_float32(module)
    return tokeniser, module


def served_name(model: Model) -> str:
    """With the hub's commit, since the weights behind a name can change."""
    cached = None if Path(model.name).is_dir() else try_to_load_from_cache(model.name, "config.json")
    return f"{model.name}@{Path(cached).parent.name}" if isinstance(cached, str) else model.name


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    return any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def _sharpened(head: Any, inputs: tuple[torch.Tensor], scores: torch.Tensor) -> torch.Tensor:
    """The likeliest tokens' scores again, in 32 bits. In 16 they move in steps of about 1/8, and texts would tie."""
    top = scores.topk(min(_SHARPENED, scores.shape[-1])).indices
    exact = (head.weight[top].float() * inputs[0].float().unsqueeze(-2)).sum(-1)
    return scores.float().scatter_(-1, top, exact if head.bias is None else exact + head.bias[top])


def _compute_in_float32(module: Any) -> None:
    """Emulated 16-bit arithmetic is very slow, and 32-bit weights take twice the memory. So widen them as used."""
    for layer in module.modules():
        if type(layer) is torch.nn.Linear:
            layer.forward = partial(_widened, layer.weight, layer.bias)
        elif isinstance(layer, torch.nn.Embedding):
            layer.register_forward_hook(lambda layer, inputs, output: output.float())
        else:
            for parameter in layer.parameters(recurse=False):
                parameter.data = parameter.data.float()


def _widened(weight: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor) -> torch.Tensor:
    inputs = inputs.contiguous()  # or torch copies the weights for each row of the batch
    slices = weight.split(max(_SLICE // weight.shape[1], 256))
    outputs = torch.cat([inputs @ rows.float().T for rows in slices], dim=-1)
    return outputs if bias is None else outputs + bias
