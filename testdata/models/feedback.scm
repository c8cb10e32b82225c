# Feedback: participants who stay ill seek the treatment, whatever their arm
latent Kind, Seeker, Adherent
Kind ~ categorical(0.3, 0.4, 0.3)   # never recovers, recovers if treated, always recovers
# A seeker whom treatment cures would start and stop for ever, with no equilibrium.
Seeker ~ bernoulli(0.5 * (Kind != 1))
Adherent ~ bernoulli(0.8)
Z ~ bernoulli(0.5)
X = (Z && Adherent) || (Seeker && !Y)
Y = Kind == 2 || (Kind == 1 && X)
