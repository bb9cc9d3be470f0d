"""Trains a logistic regression on the labels of hs.match, and puts it into the job to reject fakes."""

from typing import Any

import numpy as np

import hitstream as hs


def features(tracks: hs.Table) -> Any:
    logarithms = np.log([tracks["pt"], tracks["chi2"] + 0.1, np.abs(tracks["tip"]) / tracks["tip_var"] ** 0.5 + 0.3])
    own = np.vstack([np.ones(tracks.rows), logarithms, np.abs(tracks["eta"]), np.abs(tracks["zip"]) / 10])
    return np.vstack([own, own * (tracks["n_hits"] == 3)]).T


job = hs.Job(keep="hits", tracks="loose")
training = job.run(events="1-10")
x, fake = features(training.tracks), hs.match(training).tracks["fake"]
weights = np.zeros(x.shape[1])
for _ in range(10):  # Newton's method
    chance = 0.5 + np.tanh(x @ weights / 2) / 2
    weights += np.linalg.solve(x.T * (chance * (1 - chance)) @ x + np.eye(len(weights)), x.T @ (fake - chance))

print("before:", hs.match(job.run(events="11-20")))


@job.add_selector
def likely(tracks: hs.Table) -> Any:
    return features(tracks) @ weights < 1


print("after: ", hs.match(job.run(events="11-20")))
