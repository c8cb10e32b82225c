# A weak instrument: encouragement raises uptake by only five points
latent Keen
Keen ~ bernoulli(0.4)
Z ~ bernoulli(0.5)
X ~ bernoulli(0.2 + 0.05*Z + 0.45*Keen)
Y ~ bernoulli(0.3 + 0.1*X + 0.3*Keen)
