"""How fast Skillgrid is, beside its peers. Every model is simulated."""
