"""The features that the panel may use."""

import numpy as np
import pandas as pd

from omisig.core.arrays import Mask
from omisig.errors import InputError, listing
from omisig.readers import find_column
from omisig.settings import Extras
from omisig.spelling import fold, respelled

IDENTIFIED = "identified"
# What labs and their programs call a peak that no one has identified: a code, or a mass and a time.
_UNKNOWN = (
    r"(unknown|unk|unnamed|unidentified|u|x|m|ft|feature|peak|compound|bin|n/?a)?[\W_]*[\d\W_]*"
    r"(t[\d._]+|[\d._]*(m/z|n))?( \(\d+\))?|unknown.*"
)


def eligible_features(
    annotations: pd.DataFrame, blocks: pd.Series, has_id: Mask, extras: Extras
) -> Mask | None:
    features = annotations.index
    if extras.panel and extras.panel_from:
        raise InputError("Give --panel or --panel-from, not both.")
    if extras.panel:
        names = pd.Index(respelled(list(extras.panel), features))
        if len(absent := names[~names.isin(features)]):
            raise InputError(f"--panel names {listing(absent)}, which the table does not have.")
        return features.isin(names)
    if not extras.panel_from:
        return None
    choice = find_column(
        [IDENTIFIED, *filter(None, blocks.unique())], extras.panel_from, what="--panel-from"
    )
    if choice != IDENTIFIED:
        return (blocks == choice).to_numpy()
    given = annotations.get("name", pd.Series("", features))
    names = pd.Series(np.where(given == "", features, given)).map(fold)
    is_identified = has_id | ~names.str.fullmatch(_UNKNOWN).to_numpy(bool)
    if not is_identified.any():
        raise InputError("No feature has a name or an id. Give those with --annotations.")
    return is_identified
