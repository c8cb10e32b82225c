# Rare events: treatment halves a risk of under one in a hundred
latent Remote
Remote ~ bernoulli(0.2)
Z ~ bernoulli(0.5)
X ~ bernoulli(Z * (0.95 - 0.7*Remote))
Y ~ bernoulli((0.004 + 0.008*Remote) * (1 - X/2))
