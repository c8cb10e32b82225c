# A violation: recruiters steer the fit into the treatment arm
latent Fit
Fit ~ bernoulli(0.5)
Z ~ bernoulli(0.15 + 0.7*Fit)
X ~ bernoulli(0.05 + 0.3*Z)
Y ~ bernoulli(0.1 + 0.1*X + 0.7*Fit)
