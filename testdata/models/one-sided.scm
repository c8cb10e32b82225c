# One-sided noncompliance: the frail refuse treatment, and controls cannot get it
latent Frail
Frail ~ bernoulli(0.3)
Z ~ bernoulli(0.5)
X = Z && !Frail
Y ~ bernoulli(0.4 + 0.3*X - 0.2*Frail)
