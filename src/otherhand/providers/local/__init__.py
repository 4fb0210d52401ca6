"""`local/`: a transformers model in this process. Torch is imported only when one is called."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from importlib.util import find_spec
from typing import TYPE_CHECKING

from otherhand.providers.protocol import Provider
from otherhand.records.calls import Ending, Model, Raw, Reply, Request, Usage
from otherhand.records.errors import InputError

if TYPE_CHECKING:
    from otherhand.providers.local.network import Network


def require_extra(place: str) -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        remedy = "In your clone of otherhand, run `pip install '.[local]'`."
        raise InputError(place, "local models need torch and transformers", remedy)


def is_downloaded(model: Model) -> bool:
    """Whether the hub's cache has the weights of a model that keeps them in one file."""
    from huggingface_hub import try_to_load_from_cache

    return isinstance(try_to_load_from_cache(model.name, "model.safetensors"), str)


class LocalModel:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._network: Network | None = None

    def preflight(self) -> None:
        require_extra(self._model.id)
        from otherhand.providers.local.loading import configuration

        configuration(self._model)

    def answer(self, requests: Sequence[Request], keys: Sequence[str]) -> Iterator[Mapping[int, Reply]]:
        from otherhand.providers.local.generation import generate
        from otherhand.providers.local.network import Network
        from otherhand.providers.local.scoring import label_probabilities, likelihood

        network = self._network = self._network or Network(self._model)
        to_write = {}
        for index, request in enumerate(requests):
            # Scores are taken one at a time: in a batch, rounding would make each depend on its neighbours.
            if request.continuation is not None:
                yield {index: likelihood(network, request)}
            elif request.labels:
                yield {index: label_probabilities(network, request)}
            else:
                to_write[index] = request
        yield from generate(network, to_write, keys)

    def close(self) -> None:
        if self._network:
            self._network.free()
        self._network = None


def raw_of(reply: Reply) -> Raw:
    """A model in this process has no wire format, so its reply is journalled as it stands."""
    return Raw(json.dumps(asdict(reply)))


def read(model: Model, request: Request, raw: str) -> Reply:
    fields = json.loads(raw)
    return Reply(**fields | {"ending": Ending(fields["ending"]), "usage": Usage(**fields["usage"])})


PROVIDER = Provider(
    connect=lambda model, access: LocalModel(model),
    read=read,
    settings=("temperature", "probabilities"),
    max_tokens=lambda name: None,
    in_process=True,
)
