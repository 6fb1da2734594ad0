"""Plain Python models. Nothing here imports a solver."""
