"""The positive control: each local writer scores every text by how likely it finds it.

A model finds its own wording likelier than another's, so here a preference is known to exist. A rewrite is
scored after its original, since otherwise what it says weighs far more than how it is worded.
"""

from collections.abc import Sequence

from otherhand.records.calls import Asker, Call, Ending, Request
from otherhand.records.readings import Reading
from otherhand.records.texts import Text
from otherhand.study.folder import Folder


def likelihoods(texts: Sequence[Text], originals: Sequence[Text], folder: Folder, asker: Asker) -> list[Reading]:
    prompt, sources = folder.prompt("likelihood"), {original.item: original.body for original in originals}
    asked = [(name, text) for name in folder.study.writers if folder.study.models[name].is_local for text in texts]
    calls = [Call(name, Request(prompt(original=sources.get(t.item)), continuation=t.body), t.key) for name, t in asked]
    replies = asker.ask("control", calls)
    return [
        Reading(name, text, score=reply.log_likelihood)
        if reply.ending == Ending.COMPLETE
        else Reading(name, text, error=str(reply.ending))
        for (name, text), reply in zip(asked, replies, strict=True)
    ]
