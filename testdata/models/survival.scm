# Censored survival: analyse it with --time Time --status Event --horizon 12
latent Frail, Luck, Life, Lost
Frail ~ bernoulli(0.15)
Z ~ bernoulli(0.5)
X = Z && !Frail
Luck ~ uniform(0, 1)
Life = Luck * (20 + 20*X - 6*Frail)
Lost ~ uniform(0, 36)
Time = min(Life, Lost)
Event = Life <= Lost
