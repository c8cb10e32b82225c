# An outcome with four ordered levels, which treatment shifts upwards
latent Severe
Severe ~ bernoulli(0.35)
Z ~ bernoulli(0.5)
X ~ bernoulli(0.05 + Z*(0.85 - 0.35*Severe))
Y ~ categorical(0.25 - 0.15*X + 0.2*Severe, 0.35 - 0.1*X, 0.25 + 0.05*X - 0.1*Severe, 0.15 + 0.2*X - 0.1*Severe)
