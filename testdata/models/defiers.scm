# Defiers, who do the opposite of their assignment and whom the treatment harms
latent Kind, Defier
Kind ~ categorical(0.15, 0.55, 0.1, 0.2)   # never-taker, complier, always-taker, defier
Defier = Kind == 3
Z ~ bernoulli(0.5)
X = ifelse(Z, Kind == 1 || Kind == 2, Kind >= 2)
Y ~ bernoulli(ifelse(Defier, 0.7 - 0.4*X, 0.3 + 0.3*X))
