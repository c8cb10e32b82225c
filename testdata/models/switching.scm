# Crossover: analyse it with --time Time --status Event --switch-time Switch --na Switch=-1 --horizon 12
latent Untreated, Progress, Crosses, Start, Life, Lost
Z ~ bernoulli(0.5)
Untreated ~ uniform(0, 20)   # survival without the drug
Progress ~ uniform(0.4, 0.9)
Crosses ~ bernoulli(0.3)
Start = ifelse(Z, 0, ifelse(Crosses, Progress*Untreated, Untreated))
Life = Start + 2*(Untreated - Start)   # the drug doubles the time that is left
Lost ~ uniform(6, 36)
Time = min(Life, Lost)
Event = Life <= Lost
Switch = ifelse(!Z && Start < Time, Start, -1)   # -1 is never
