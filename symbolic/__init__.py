"""Terms, loops and solvers, and the models that are written with them."""
