# The results beside this file were stored by version 0.1.0. Never regenerate them.
formats: []
datasets: {d: {path: d.csv}}
analyses: {a: {outcomes: y, factors: g, schemes: effects}}
