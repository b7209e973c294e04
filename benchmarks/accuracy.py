"""The default model on the cohorts and folds of peer_auc.tsv, given the raw tables."""

import pandas as pd
from common import COHORTS, print_table, real_cohort
from joblib import parallel_config
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from threadpoolctl import threadpool_limits

import omisig


def main():
    peers = pd.read_csv(COHORTS / "peer_auc.tsv", sep="\t", index_col="cohort")
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    model = omisig.SignatureClassifier(random_state=0)
    ours = [
        cross_val_score(model, *real_cohort(name), cv=folds, scoring="roc_auc", n_jobs=2).mean()
        for name in peers.index
    ]
    table = pd.concat([pd.Series(ours, peers.index, name="consensus"), peers], axis=1)
    table.loc["mean"] = table.mean()
    print_table(table.reset_index().to_dict("records"))


if __name__ == "__main__":
    with threadpool_limits(1), parallel_config(backend="threading"):
        main()
