# Two-sided noncompliance: some never take the treatment, and some always do
latent Kind, Never, Always
Kind ~ categorical(0.2, 0.65, 0.15)   # never-taker, complier, always-taker
Never = Kind == 0
Always = Kind == 2
Z ~ bernoulli(0.5)
X = Always || (Z && !Never)
Y ~ bernoulli(0.35 + 0.25*X - 0.15*Never + 0.2*Always - 0.1*X*Always)
