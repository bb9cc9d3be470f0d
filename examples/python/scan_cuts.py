"""Efficiency, fakes and time against two cuts, on the built-in sample."""

import hitstream as hs

found = hs.scan(hs.Job("general"), {"tracks.minPt": [0.5, 1, 2], "tracks.maxTip": [0.05, 0.3]}, max_events=3)
print(found)
print("The plot is", found.save_plot("cuts.png"))
