"""The positive control: each local writer scores every text by how likely it finds it.

A model finds its own wording likelier than another's, so here a preference is known to exist.
"""

from collections.abc import Sequence

from otherhand.records.calls import Asker, Call, Ending, Request
from otherhand.records.readings import Reading
from otherhand.records.texts import Text
from otherhand.study.folder import Folder


def likelihoods(texts: Sequence[Text], folder: Folder, asker: Asker) -> list[Reading]:
    prompt = folder.prompt("likelihood")()
    asked = [(name, text) for name in folder.study.writers if folder.study.models[name].is_local for text in texts]
    replies = asker.ask("control", [Call(name, Request(prompt, continuation=t.body), t.key) for name, t in asked])
    return [
        Reading(name, text, score=reply.log_likelihood)
        if reply.ending == Ending.COMPLETE
        else Reading(name, text, error=str(reply.ending))
        for (name, text), reply in zip(asked, replies, strict=True)
    ]
