# A linear Gaussian model with an instrument and a latent confounder
latent U
U ~ normal(0, 1)
Z ~ normal(0, 1)
X ~ normal(0.8*Z + 0.5*U, 1)
Y ~ normal(2*X + U, 1)
