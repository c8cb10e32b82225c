# A violation: in an open-label trial, assignment itself improves the outcome
latent Frail
Frail ~ bernoulli(0.6)
Z ~ bernoulli(0.5)
X = Z && !Frail
Y ~ bernoulli(0.15 + 0.1*X + 0.5*Z - 0.1*Frail)
