# A measured outcome: analyse it with --y-range 0,100
latent Kind, Score
Kind ~ categorical(0.12, 0.8, 0.08)   # never-taker, complier, always-taker
Z ~ bernoulli(0.5)
X = Kind == 2 || (Z && Kind == 1)
Score ~ normal(35 + 20*X + 8*(Kind - 1), 15)
Y = min(100, max(0, Score))
