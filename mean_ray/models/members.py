"""The networks that `model.members` can name."""

from collections.abc import Callable
from typing import Literal

from mean_ray.models.baselines import Cnn, HlstmEmbed, HlstmOutput
from mean_ray.models.mean import Mean, Shape
from mean_ray.models.network import Network

TITLES = {
    "ent": "MEAN_ENT",
    "rel": "MEAN_REL",
    "hlstm": "HLSTM",
    "hlstm_embed": "HLSTM_Embed",
    "hlstm_output": "HLSTM_Output",
    "cnn": "CNN",
    "bert": "BERT",
}

# The others read an article through no aspect, and so need no pretraining.
ASPECT_KINDS: dict[str, Literal["entity", "pair"]] = {
    "ent": "entity",
    "rel": "pair",
    "hlstm_embed": "entity",
    "hlstm_output": "entity",
}

FROM_SCRATCH: dict[str, Callable[[Shape], Network]] = {
    "ent": Mean,
    "rel": Mean,
    "hlstm": Mean,
    "hlstm_embed": HlstmEmbed,
    "hlstm_output": HlstmOutput,
    "cnn": Cnn,
}
