"""From a data frame of TrackML-style hits to the challenge's score.

Usage: score.py [DIR/event000021000]. Without an event of the challenge it simulates some.
"""

import sys
from pathlib import Path

import pandas as pd

import hitstream as hs

if len(sys.argv) > 1:
    truth = Path(sys.argv[1])
    hits = pd.read_csv(next(truth.parent.glob(f"{truth.name}-hits.csv*")))
else:
    truth = hs.generate("trackml-like", events=3, pileup=20, detector="trackml", overwrite=True)
    hits = pd.read_csv(truth / "hits.csv")

result = hs.Job("general", detector="trackml", keep="hits").run(hits=hits)
found = hs.match(result, truth)
print(f"score {found.score:.3f}, efficiency {found.efficiency:.3f}, fakes {found.fake_rate:.3f}")
print("The first event is in", hs.display(result, truth=truth).save("event.html"))
