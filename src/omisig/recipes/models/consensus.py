"""The default: a blend of unlike learners."""

from omisig.learners import ConsensusModel
from omisig.recipes.models import ModelDefinition

MODEL = ModelDefinition(
    learner=lambda recipe, seed: ConsensusModel(seed),
    describe=lambda recipe: (
        "a blend of three kernel and three linear ridge regressions, a lasso and an undersampling "
        "ensemble of random forests, with weights from inner cross-validation shrunk towards equal"
    ),
    defaults={"modules": "none"},
    own_gaps="set to the feature's mean for some learners, and below its minimum for others",
    label="blend of unlike models",
    blends_blocks=True,
    rivals=("efsf", "sparse"),
)
