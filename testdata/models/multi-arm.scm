# Three arms and three doses: participants who cannot tolerate a dose step down
latent Tolerance
Tolerance ~ categorical(0.1, 0.2, 0.7)   # the highest dose that they will take
Z ~ categorical(1/3, 1/3, 1/3)
X = min(Z, Tolerance)
Y ~ bernoulli(0.2 + 0.15*X + 0.1*Tolerance)
