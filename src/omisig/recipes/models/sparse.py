"""The sparse-coding paper's model: the same ensemble, on all sparse modules."""

from dataclasses import replace

from omisig.recipes.models import efsf

MODEL = replace(
    efsf.MODEL, label="ensemble on sparse coding", defaults={"modules": "sparse", "keep": "all"}
)
